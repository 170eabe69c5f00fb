"""Following a canonical to its end, through redirects and further canonicals, whatever else a crawl follows."""

from sitecanon.crawl.facts import MAX_REDIRECTS
from sitecanon.crawl.frontier import Frontier


class CanonicalTrail:
    def __init__(self, frontier: Frontier) -> None:
        self._frontier = frontier
        self._hops: dict[int, int] = {}
        """For each page on a trail, how many new URLs in a row led to it."""
        self._waiting_redirects: dict[int, tuple[str, str]] = {}
        """The target and its key for each redirect that is on no trail yet. A later page may name it."""

    def add_canonical(self, page: int, canonical: str, key: str) -> None:
        if key != self._frontier.urls[page]:
            self._extend(page, canonical, key)

    def add_redirect(self, page: int, target: str, key: str) -> None:
        if page in self._hops:
            self._extend(page, target, key)
        else:
            self._waiting_redirects[page] = (target, key)

    def _extend(self, page: int, url: str, key: str) -> None:
        """Queue the URL that a page leads to, and go on from it if it is known to redirect."""
        while self._hops.get(page, 0) <= MAX_REDIRECTS:
            hops = 0 if key in self._frontier.ids else self._hops.get(page, 0) + 1
            target = self._frontier.add_target(url, self._frontier.steps[page] + 1, key)
            if target is None:
                return
            self._hops.setdefault(target, hops)
            if target not in self._waiting_redirects:
                return
            page = target
            url, key = self._waiting_redirects.pop(page)
