"""The middleware for Django, Flask and the like."""

from collections.abc import Callable, Iterable
from http import HTTPStatus
from typing import TYPE_CHECKING, Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from sitecanon.web.exchange import (
    DECISION_KEY,
    Headers,
    decide,
    escape_path,
    page_headers,
    redirect_headers,
    request_url,
)

if TYPE_CHECKING:
    from sitecanon.site import Site


class WSGIMiddleware:
    """Redirects, adds `Link` and `X-Robots-Tag`, and leaves the decision in `environ["sitecanon.decision"]`."""

    def __init__(self, app: WSGIApplication, site: "Site") -> None:
        self._app, self._site = app, site

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        decision = environ[DECISION_KEY] = decide(self._site, _url(environ))
        if redirect := redirect_headers(decision, environ["REQUEST_METHOD"]):
            start_response(f"{decision.status} {HTTPStatus(decision.status).phrase}", redirect)
            return [b""]

        def start_with_headers(status: str, headers: Headers, exc_info: Any = None) -> Callable[[bytes], object]:
            return start_response(status, [*headers, *page_headers(decision, int(status[:3]), headers)], exc_info)

        return self._app(environ, start_with_headers)


def _url(environ: WSGIEnvironment) -> str:
    def sent(key: str) -> bytes:
        # PEP 3333: these strings hold bytes, as Latin-1.
        return str(environ.get(key, "")).encode("latin-1", errors="replace")

    # WSGI itself gives only the decoded path, in which %2F and / are one. Most servers add the raw one.
    raw = (sent("RAW_URI") or sent("REQUEST_URI")).partition(b"?")[0]
    path = raw if raw.startswith(b"/") else escape_path(sent("SCRIPT_NAME") + sent("PATH_INFO"))
    return request_url(environ.get("wsgi.url_scheme", ""), environ.get("HTTP_HOST", ""), path, sent("QUERY_STRING"))
