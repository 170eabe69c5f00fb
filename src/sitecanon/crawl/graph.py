"""The links between pages, as arrays of ids, and each page's depth."""

from array import array
from collections.abc import Collection, Iterable
from itertools import islice

import numpy as np
import pyarrow as pa

from sitecanon.audit.ledger import Ledger

_PAGES_AT_ONCE = 5000


class LinkGraph:
    def __init__(self) -> None:
        self.redirects: dict[int, int] = {}
        self._followed: dict[int, array[int]] = {}
        self._unfollowed: dict[int, array[int]] = {}

    def add(self, page: int, followed: set[int], unfollowed: set[int]) -> None:
        """A page's links to itself are left out."""
        followed.discard(page)
        unfollowed = unfollowed and unfollowed - followed
        for links, targets in ((self._followed, followed), (self._unfollowed, unfollowed - {page})):
            if targets:
                links[page] = array("i", targets)

    def store(self, ledger: Ledger, homes: Collection[int], pages: int) -> None:
        """Fill `depths` and `links`, and empty the graph. `pages` is the number of ids."""
        depths = self._depths(homes, pages)
        reached = np.flatnonzero(depths >= 0)
        ledger.add("depths", pa.table({"id": reached, "depth": depths[reached]}))
        for links, followed in ((self._followed, True), (self._unfollowed, False)):
            while sources := list(islice(links, _PAGES_AT_ONCE)):
                targets = [links.pop(source) for source in sources]
                source, target = np.repeat(np.array(sources, np.int32), list(map(len, targets))), _joined(targets)
                ledger.add("links", pa.table({"source": source, "target": target, "_": np.full(len(target), followed)}))

    def _depths(self, homes: Collection[int], pages: int) -> np.ndarray:
        """The fewest clicks from a home page, or -1. A redirect takes no click."""
        depths, level, depth = np.full(pages, -1, np.int32), list(homes), 0
        while level:
            depths[level] = depth
            for page in level:  # The list grows meanwhile.
                if (target := self.redirects.get(page)) is not None and depths[target] < 0:
                    depths[target] = depth
                    level.append(target)
            new: set[int] = set()
            for start in range(0, len(level), _PAGES_AT_ONCE):
                targets = _joined(self._followed.get(page, b"") for page in level[start : start + _PAGES_AT_ONCE])
                new.update(targets[depths[targets] < 0].tolist())
            level, depth = list(new), depth + 1
        return depths


def _joined(arrays: Iterable["array[int] | bytes"]) -> np.ndarray:
    return np.frombuffer(b"".join(arrays), np.int32)
