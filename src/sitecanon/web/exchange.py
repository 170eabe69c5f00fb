"""What a decision means for one request and its response, whichever interface carries them."""

import logging
import re
import string
from collections.abc import Iterable
from typing import TYPE_CHECKING
from urllib.parse import quote

from sitecanon.policy.decision import Decision

if TYPE_CHECKING:
    from sitecanon.site import Site

DECISION_KEY = "sitecanon.decision"

Headers = list[tuple[str, str]]

_log = logging.getLogger("sitecanon")
_HOST = re.compile(r"[A-Za-z0-9_.:\[\]-]*")
_AS_SENT = string.punctuation.replace("#", "")
_PAGE_STATUSES = (200, 203, 206, 304)
_OWN_RULING = {
    "link": re.compile(r'rel\s*=\s*"?[^",;]*\bcanonical', re.IGNORECASE),
    "x-robots-tag": re.compile(r"\b(?:noindex|none)\s*(?:,|$)", re.IGNORECASE),
}


def escape_path(decoded: bytes) -> bytes:
    """For a server that does not pass on the path as it was sent."""
    return quote(decoded, safe="/!$&'()*+,;=:@").encode()


def request_url(scheme: str, host: str, path: bytes, query: bytes) -> str:
    """Always absolute, so that a path such as `//a.example/b` cannot pose as a host, nor a host as a path."""
    target = (b"" if path.startswith(b"/") else b"/") + path + (b"?" + query if query else b"")
    origin = f"{'https' if scheme == 'https' else 'http'}://{host if _HOST.fullmatch(host) else ''}"
    return origin + quote(target, safe=_AS_SENT)


def decide(site: "Site", url: str) -> Decision:
    decision = site.resolve(url)
    if decision.status >= 500:
        # The query may hold a visitor's token.
        _log.warning("No decision for %s: %s", url.partition("?")[0], "; ".join(decision.reasons))
    return decision


def redirect_headers(decision: Decision, method: str) -> Headers | None:
    """None where the application should answer. A browser would follow a 301 without the body of its POST."""
    return [*decision.headers(), ("Content-Length", "0")] if decision.redirect and method in ("GET", "HEAD") else None


def page_headers(decision: Decision, status: int, own: Iterable[tuple[str, str]]) -> Headers:
    """What to add to a response that has `own` headers.

    An error or a redirect gets nothing, and a canonical or a noindex of the application's own is not contradicted.
    """
    if decision.status != 200 or status not in _PAGE_STATUSES:
        return []
    ruled = any((ruling := _OWN_RULING.get(name.lower())) and ruling.search(value) for name, value in own)
    return [(name, value) for name, value in decision.headers() if not (ruled and name == "Link")]
