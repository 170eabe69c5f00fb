"""Holding one answer against what was expected of it."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from sitecanon.check.ledger import NOWHERE, Place
from sitecanon.check.live.page import Page, read_page, restrictions
from sitecanon.check.values import Fault, resolved, url_key
from sitecanon.net import Response


@dataclass(frozen=True)
class Expected:
    """A sitemap's entry says only that a URL is its own canonical. A decision says all of this."""

    url: str
    canonical: str | None
    status: int = 200
    redirect: str | None = None
    robots: str | None = None
    """None where anything but noindex will do."""
    alternates: Collection[tuple[str, str]] | None = None
    """None where any will do."""
    carriers: Collection[str] = ()
    """Which of `head` and `header` must carry the alternates. The others may, but need not."""
    place: Place = NOWHERE

    @property
    def indexable(self) -> bool:
        return self.status == 200 and "noindex" not in restrictions(self.robots or "")


def compare(expected: Expected, response: Response) -> Iterator[Fault]:
    status, wanted = response.status, expected.status
    outcome = f"{wanted} to {expected.redirect}" if expected.redirect else str(wanted)
    if response.redirect:
        if status != wanted or not _same(response.redirect, expected.redirect, expected.url):
            yield "url-redirects", f"{response.redirect} with {status}, and should answer {outcome}"
        return
    if status != wanted and (status, wanted) != (410, 404):
        yield "url-status", f"{status}, and should answer {outcome}"
    page = read_page(response)
    canonicals = page.canonicals["head"] + page.canonicals["header"]
    if status == wanted == 200:
        yield from _robots_faults(expected, page)
    if status != 200 or "noindex" in page.robots:
        if canonicals:
            yield "canonical-unexpected", canonicals[0]
    elif expected.indexable:
        yield from _canonical_faults(expected, page, canonicals)
        yield from _hreflang_faults(expected, page)


def _same(found: str, expected: str | None, base: str) -> bool:
    return found == expected or (expected is not None and _key(found, base) == _key(expected, base))


def _key(url: str, base: str) -> str:
    return url_key(url) or url_key(resolved(url, base) or "") or url


def _robots_faults(expected: Expected, page: Page) -> Iterator[Fault]:
    if expected.indexable and "noindex" in page.robots:
        yield "url-noindex", page.robots["noindex"]
    elif expected.robots is not None and set(page.robots) != set(restrictions(expected.robots)):
        found = ",".join(f"no{rule}" if f"no{rule}" in page.robots else rule for rule in ("index", "follow"))
        yield "robots-differs", f"{found}, and should be {expected.robots}"


def _canonical_faults(expected: Expected, page: Page, canonicals: list[str]) -> Iterator[Fault]:
    for canonical in page.canonicals["body"][:1]:
        yield "canonical-outside-head", canonical
    # The head and the header may each give it once.
    repeated = len(page.canonicals["head"]) > 1 or len(page.canonicals["header"]) > 1
    if repeated or (canonicals and not _same(canonicals[0], canonicals[-1], expected.url)):
        yield "canonical-multiple", ", ".join(canonicals)
    elif canonicals and not _same(canonicals[0], expected.canonical, expected.url):
        yield "canonical-differs", f"{canonicals[0]}, and should be {expected.canonical or 'left out'}"
    elif not canonicals and expected.canonical and page.is_html and not page.canonicals["body"]:
        yield "canonical-missing", ""


def _hreflang_faults(expected: Expected, page: Page) -> Iterator[Fault]:
    def keyed(links: Iterable[tuple[str, str]]) -> set[tuple[str, str]]:
        return {(code.lower(), _key(url, expected.url)) for code, url in links}

    for carrier, links in page.alternates.items():
        if expected.alternates is not None and (links or carrier in expected.carriers):
            found, wanted = keyed(links), keyed(expected.alternates)
            parts = [
                f"{verb} " + ", ".join(f"{code} {url}" for code, url in sorted(difference))
                for verb, difference in (("lacks", wanted - found), ("adds", found - wanted))
                if difference
            ]
            if parts:
                yield "hreflang-page-differs", f"the {carrier} " + " and ".join(parts)
