"""Warnings about an editor's own canonical, which is always used verbatim."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ada_url import check_url, join_url

from sitecanon.policy.decision import Decision

_MAX_HOPS = 10
_ABSOLUTE = re.compile(r"https?://[^/\\]", re.IGNORECASE)
_STRAY = re.compile(r'[\x00-\x20\x7f<>"\\#]|%(?![0-9A-Fa-f]{2})|(?<=[^=])https?://')


@dataclass(frozen=True)
class CanonicalWarning:
    code: str
    """`relative`, `malformed`, `missing`, `noindex`, `alias`, `chain`, `loop` or `unchecked`."""
    message: str


def canonical_warnings(
    canonical: str | None,
    own_url: str | None,
    origin: str | None,
    decide: Callable[[str], Decision],
    other_origins: Sequence[str] = (),
) -> list[CanonicalWarning]:
    """Check an editor's canonical: its spelling, and the page that it leads to.

    A page on none of the site's origins cannot be looked up, so only its spelling is judged.
    """
    if not canonical or not canonical.strip() or canonical == own_url:
        return []
    absolute = _ABSOLUTE.match(canonical)
    has_scheme = re.match(r"[A-Za-z][\w+.-]*:|https?//", canonical)
    if _STRAY.search(canonical) or (has_scheme and not (absolute and check_url(canonical))):
        fix = "Write one http or https URL, encoded, without spaces or a fragment."
        return [CanonicalWarning("malformed", f"{canonical!r} is not a valid canonical. {fix}")]
    warnings = []
    if not absolute:
        warnings.append(CanonicalWarning("relative", f'"{canonical}" is relative. Start it with the scheme and host.'))
    # The page's own origin comes first: a relative canonical starts there.
    origins = list(filter(None, (origin, *other_origins)))
    origins.sort(key=lambda candidate: not (own_url or "").startswith(f"{candidate}/"))
    target = _url_on_site(canonical, origins)
    if target:
        warnings += _chain_warnings(canonical if absolute else target, own_url, origins, decide)
    return warnings


def _url_on_site(url: str, origins: Sequence[str]) -> str | None:
    """Make `url` absolute if it is on one of the site's hosts, by either scheme. Otherwise return None."""
    if not origins:
        return None
    try:
        joined = join_url(re.sub("^//", "https://", origins[0]), url)
    except ValueError:
        return None
    hosts = tuple(origin.partition("//")[2] + "/" for origin in origins)
    return joined if joined.partition("//")[2].startswith(hosts) else None


def _chain_warnings(
    start: str, own_url: str | None, origins: Sequence[str], decide: Callable[[str], Decision]
) -> list[CanonicalWarning]:
    """Follow redirects and canonicals from `start`, and warn unless it is an indexable page's own canonical."""
    trail = [start]
    while len(trail) <= _MAX_HOPS and _url_on_site(trail[-1], origins):
        url = trail[-1]
        decision = decide(url)
        chain = " leads to ".join(trail)
        if decision.status >= 500:
            return [CanonicalWarning("unchecked", f"{chain} could not be looked up: {decision.reasons[-1]}")]
        if decision.status >= 400:
            return [CanonicalWarning("missing", f"{chain} does not exist. Point at a page that does.")]
        if len(trail) == 1 and own_url == decision._own_url:
            message = f"{url} is another spelling of this page, so the page is not listed. Write {own_url}, or nothing."
            return [] if url == own_url else [CanonicalWarning("alias", message)]
        next_url = decision.redirect or decision.canonical
        if not next_url:
            return [CanonicalWarning("noindex", f"{chain} is noindex. Point at a page that may be indexed.")]
        if next_url == url or (next_url.startswith("//") and url.partition(":")[2] == next_url):
            break
        if next_url == own_url or next_url in trail:
            return [CanonicalWarning("loop", f"{chain} leads back to {next_url}. Make one of them its own canonical.")]
        trail.append(next_url)
    if len(trail) > 1:
        return [CanonicalWarning("chain", f"{' leads to '.join(trail)}. Point straight at the last.")]
    return []
