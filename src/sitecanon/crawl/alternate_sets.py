"""Storing each distinct set of hreflang links once."""

from collections.abc import Collection

from sitecanon.crawl.facts import Facts


class AlternateSets:
    """The sets of one `kind`. Sets of different kinds, a sitemap's among them, never share a name."""

    def __init__(self, facts: Facts, kind: str) -> None:
        self._facts = facts
        self._kind = kind
        self._stored: set[int] = set()

    def store(self, links: Collection[tuple[str, str]]) -> int:
        """Record a set of codes and URLs in `alternates`, unless it is there, and give its `link_set`."""
        distinct = frozenset(links)
        name = hash((self._kind, distinct))
        if name not in self._stored:
            self._stored.add(name)
            for code, url in distinct:
                is_absolute = url.startswith(("https://", "http://"))
                self._facts.record("alternates", link_set=name, code=code, href=url, absolute=is_absolute)
        return name
