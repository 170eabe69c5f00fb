"""The links between pages, as arrays of ids, and each page's depth."""

from array import array
from collections.abc import Collection, Iterable
from itertools import islice

import numpy as np
import pyarrow as pa

from sitecanon.crawl.facts import Facts

_PAGES_AT_ONCE = 5000


class LinkGraph:
    def __init__(self) -> None:
        self.redirects: dict[int, int] = {}
        self._followed: dict[int, array[int]] = {}
        self._unfollowed: dict[int, array[int]] = {}

    def add(self, page: int, followed: set[int], unfollowed: set[int]) -> None:
        """Add a page's links, but for those to itself."""
        followed.discard(page)
        if followed:
            self._followed[page] = array("i", followed)
        unfollowed = unfollowed - followed - {page}
        if unfollowed:
            self._unfollowed[page] = array("i", unfollowed)

    def store(self, facts: Facts, homes: Collection[int], page_count: int) -> None:
        """Fill the tables `depths` and `links`, and empty the graph."""
        depths = self._depths(homes, page_count)
        reached = np.flatnonzero(depths >= 0)
        facts.insert("depths", pa.table({"id": reached, "depth": depths[reached]}))
        for links, is_followed in ((self._followed, True), (self._unfollowed, False)):
            while pages := list(islice(links, _PAGES_AT_ONCE)):
                targets = [links.pop(page) for page in pages]
                source = np.repeat(np.array(pages, np.int32), list(map(len, targets)))
                followed = np.full(len(source), is_followed)
                facts.insert("links", pa.table({"source": source, "target": _joined(targets), "followed": followed}))

    def _depths(self, homes: Collection[int], page_count: int) -> np.ndarray:
        """Count the fewest clicks from a home page to each page, or -1. A redirect takes no click."""
        depths = np.full(page_count, -1, np.int32)
        level = list(homes)
        depth = 0
        while level:
            depths[level] = depth
            for page in level:  # The list grows meanwhile.
                target = self.redirects.get(page)
                if target is not None and depths[target] < 0:
                    depths[target] = depth
                    level.append(target)
            new: set[int] = set()
            for start in range(0, len(level), _PAGES_AT_ONCE):
                targets = _joined(self._followed.get(page, b"") for page in level[start : start + _PAGES_AT_ONCE])
                new.update(targets[depths[targets] < 0].tolist())
            level = list(new)
            depth += 1
        return depths


def _joined(arrays: Iterable["array[int] | bytes"]) -> np.ndarray:
    return np.frombuffer(b"".join(arrays), np.int32)
