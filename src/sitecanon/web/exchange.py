"""What a decision means for one request and its response, whichever interface carries them."""

import logging
import re
import string
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote, unquote_to_bytes

from sitecanon.policy.decision import Decision
from sitecanon.web.crawlers import is_crawler

if TYPE_CHECKING:
    from sitecanon.site.facade import Site

DECISION_KEY = "sitecanon.decision"

Headers = list[tuple[str, str]]

RETRY_LATER = {"Retry-After": "60", "Cache-Control": "no-store"}
"""The headers of a 503."""

_log = logging.getLogger("sitecanon")
_HOST = re.compile(r"[A-Za-z0-9_.:\[\]-]*")
_AS_SENT = string.punctuation.replace("#", "")
_GONE = b"This page has been removed.\n"
_UNAVAILABLE = b"This address is not available at the moment.\n"
# A CDN or nginx obeys the others before Cache-Control.
_CACHING_HEADER = re.compile(r"(?:.*-)?cache-control|surrogate-control|(?:x-accel-)?expires", re.IGNORECASE)
_PAGE_STATUSES = (200, 203, 206, 304)
_DIRECTIVE_PATTERNS = {
    "link": re.compile(r'rel\s*=\s*"?[^",;]*\bcanonical', re.IGNORECASE),
    "x-robots-tag": re.compile(r"\b(?:noindex|none)\s*(?:,|$)", re.IGNORECASE),
}


def public_path(raw: bytes, prefix: bytes, rest: bytes) -> bytes:
    """Give the path that the visitor requested, with the prefix at which the application is mounted.

    `raw` is the target as the server got it, or empty. `prefix` and `rest` are decoded, so %2F and / are one in them.
    """
    raw = raw.partition(b"?")[0]
    prefix = prefix.rstrip(b"/")
    if not raw.startswith(b"/"):
        return _escaped(prefix + rest)
    decoded = unquote_to_bytes(raw)
    is_stripped = prefix and (decoded == rest or not (decoded + b"/").startswith(prefix + b"/"))  # By a proxy.
    return _escaped(prefix) + raw if is_stripped else raw


def _escaped(path: bytes) -> bytes:
    return quote(path, safe="/!$&'()*+,;=:@").encode()


def request_url(scheme: str, host: str, path: bytes, query: bytes) -> str:
    """Make an absolute URL, so that `//a.example/b` cannot pose as a host. A host that is not valid is left empty."""
    target = path if path.startswith(b"/") else b"/" + path
    if query:
        target += b"?" + query
    if not _HOST.fullmatch(host):
        host = ""
    origin = f"https://{host}" if scheme == "https" else f"http://{host}"
    return origin + quote(target, safe=_AS_SENT)


def decide(site: "Site", url: str) -> Decision:
    """Decide a URL, and log the fault if no decision could be made."""
    decision = site.resolve(url)
    if decision.status >= 500:
        log_fault(decision)
    return decision


def log_fault(decision: Decision) -> None:
    url = decision.url.partition("?")[0]  # The query may hold a visitor's token.
    shown = url.replace("https:///", "/", 1)  # A page of a site with one host names none.
    _log.warning("No decision for %s: %s", shown, "; ".join(decision.reasons))


class DirectResponse(NamedTuple):
    status: int
    headers: Headers
    body: bytes


def direct_response(decision: Decision, method: str, user_agent: str, fail_closed: bool) -> DirectResponse | None:
    """Make the redirect, the 410 or the 503 that a decision asks for. Return None if the application should respond.

    With no decision, a crawler is told to come back. With `fail_closed`, so is a visitor.
    """
    if method not in ("GET", "HEAD"):  # A browser would follow a 301 without the body of its POST.
        return None
    if decision.redirect:
        return DirectResponse(decision.status, [*decision.headers(), ("Content-Length", "0")], b"")
    if decision.status == 410:
        return _text_response(410, _GONE, method)
    if decision.status >= 500 and (fail_closed or is_crawler(user_agent)):
        return _text_response(503, _UNAVAILABLE, method, *RETRY_LATER.items())
    return None


def _text_response(status: int, text: bytes, method: str, *headers: tuple[str, str]) -> DirectResponse:
    content = [("Content-Type", "text/plain"), ("Content-Length", str(len(text)))]
    return DirectResponse(status, [*content, *headers], text if method == "GET" else b"")


def is_replaced(decision: Decision, header: str) -> bool:
    """Tell whether a header of the application's must go: a page that was made with no decision is not to be cached."""
    return decision.status >= 500 and bool(_CACHING_HEADER.fullmatch(header))


def page_headers(decision: Decision, status: int, app_headers: Iterable[tuple[str, str]]) -> Headers:
    """Choose the headers to add to a response, beside the application's `app_headers`.

    An error or a redirect gets nothing, and a canonical or a noindex of the application's own is not contradicted.
    """
    if decision.status >= 500:
        return [("Cache-Control", "no-store")]
    if decision.status != 200 or status not in _PAGE_STATUSES:
        return []
    if _has_directive(app_headers):
        return [(name, value) for name, value in decision.headers() if name != "Link"]
    return decision.headers()


def _has_directive(headers: Iterable[tuple[str, str]]) -> bool:
    """Tell whether the headers hold a canonical or a noindex."""
    for name, value in headers:
        pattern = _DIRECTIVE_PATTERNS.get(name.lower())
        if pattern and pattern.search(value):
            return True
    return False
