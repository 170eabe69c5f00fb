"""Recognising a noindex that every page of a host has, as on a staging site."""

from dataclasses import dataclass, field

from sitecanon.crawl.facts import Facts
from sitecanon.crawl.frontier import Scope
from sitecanon.crawl.page_facts import ResponseRow
from sitecanon.urls.keys import root_of

_PAGES_WITHOUT_HOME = 5
"""Where the home page was not seen, as when it redirects, fewer pages may all be noindex by chance."""


@dataclass
class _Common:
    """The carriers in which all of a host's pages so far say noindex, and nofollow."""

    noindex_in: set[str] = field(default_factory=lambda: {"meta", "header"})
    nofollow_in: set[str] = field(default_factory=lambda: {"meta", "header"})
    pages: int = 0
    has_home: bool = False


class SiteWideNoindex:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._hosts: dict[str, _Common] = {}

    def add_page(self, url: str, row: ResponseRow) -> None:
        """Take note of an HTML page that answers 200."""
        root = root_of(url)
        if root not in self._hosts:
            self._hosts[root] = _Common()
        common = self._hosts[root]
        if common.noindex_in:
            common.noindex_in &= set(row["noindex_in"])
            common.nofollow_in &= common.noindex_in & set(row["nofollow_in"])
            common.pages += 1
            common.has_home |= url == self._home_of(root)

    def nofollow_carriers(self, url: str) -> set[str]:
        """Give the carriers whose nofollow has come with the noindex on every page of the URL's host."""
        common = self._hosts.get(root_of(url))
        return common.nofollow_in if common else set()

    def homes_to_request(self) -> list[str]:
        """List the home pages that would show whether a host is closed."""
        return [self._home_of(root) for root, common in self._hosts.items() if common.noindex_in]

    def record(self, facts: Facts) -> None:
        for root, common in self._hosts.items():
            if common.has_home or common.pages >= _PAGES_WITHOUT_HOME:
                for carrier in common.noindex_in:
                    has_nofollow = carrier in common.nofollow_in
                    facts.record("closures", root=root, carrier=carrier, has_nofollow=has_nofollow, is_target=True)

    def _home_of(self, root: str) -> str:
        return next((folder for folder in self._scope.folders if folder.startswith(root)), root)
