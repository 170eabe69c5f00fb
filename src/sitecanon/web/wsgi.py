"""The middleware for Django, Flask and the like."""

from collections.abc import Callable, Iterable
from http import HTTPStatus
from typing import TYPE_CHECKING, Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from sitecanon.web.exchange import (
    DECISION_KEY,
    Headers,
    decide,
    direct_response,
    is_replaced,
    page_headers,
    public_path,
    request_url,
)

if TYPE_CHECKING:
    from sitecanon.site.facade import Site


class WSGIMiddleware:
    """Answers redirects and 410s, adds `Link` and `X-Robots-Tag`, and sets `environ["sitecanon.decision"]`."""

    def __init__(self, app: WSGIApplication, site: "Site", *, fail_closed: bool = False) -> None:
        """With no decision, a crawler gets 503. With `fail_closed`, so does a visitor."""
        self._fail_closed = fail_closed
        self._app = app
        self._site = site

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        decision = decide(self._site, _requested_url(environ))
        environ[DECISION_KEY] = decision
        user_agent = environ.get("HTTP_USER_AGENT", "")
        direct = direct_response(decision, environ["REQUEST_METHOD"], user_agent, self._fail_closed)
        if direct:
            start_response(f"{direct.status} {HTTPStatus(direct.status).phrase}", direct.headers)
            return [direct.body]

        def start_with_headers(status: str, headers: Headers, exc_info: Any = None) -> Callable[[bytes], object]:
            kept = [(name, value) for name, value in headers if not is_replaced(decision, name)]
            added = page_headers(decision, int(status[:3]), headers)
            return start_response(status, [*kept, *added], exc_info)

        return self._app(environ, start_with_headers)


def _requested_url(environ: WSGIEnvironment) -> str:
    """Rebuild the absolute URL that the visitor requested, with any mount prefix."""

    def sent(key: str) -> bytes:
        # PEP 3333: these strings hold bytes, as Latin-1.
        return str(environ.get(key, "")).encode("latin-1", errors="replace")

    # After Apache's mod_rewrite, SCRIPT_NAME may name a script that is in no public URL.
    is_rewritten = sent("REQUEST_URI") and (sent("SCRIPT_URL") or sent("REDIRECT_URL"))
    prefix = b"" if is_rewritten else sent("SCRIPT_NAME")
    # WSGI itself gives only the decoded path. Most servers add the raw one.
    path = public_path(sent("RAW_URI") or sent("REQUEST_URI"), prefix, sent("PATH_INFO"))
    return request_url(environ.get("wsgi.url_scheme", ""), environ.get("HTTP_HOST", ""), path, sent("QUERY_STRING"))
