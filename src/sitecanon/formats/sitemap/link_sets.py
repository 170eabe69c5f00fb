"""Naming sets of hreflang links. Every version of a page repeats its set, which is then taken apart and stored once."""

import threading
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

import numpy as np

_Written = TypeVar("_Written", bound=Hashable)

REMEMBERED_SETS = 2_000_000
REMEMBERED_SPELLINGS = 3_000_000
"""At 16 bytes each."""


class LinkSets:
    """The sets of hreflang links seen so far. Threads may share it.

    A set that is forgotten and stored again, or gets two names, changes no result.
    A name is 64 bits from Python's SipHash, so that ten million sets have a clash once in 300,000 checks.
    """

    def __init__(self) -> None:
        # A direct-mapped cache: each spelling has one slot, and replaces what was there. Emptying a full cache
        # instead would lose every set of a large site before its next locale is read.
        self._spellings = np.zeros(REMEMBERED_SPELLINGS + 1, np.int64).data
        self._names = np.zeros(REMEMBERED_SPELLINGS + 1, np.int64).data
        self._stored: set[int] = set()
        self._lock = threading.Lock()

    def name(
        self, sets: Sequence[_Written], links_of: Callable[[_Written], Iterable[Hashable]]
    ) -> tuple[list[int], list[int]]:
        """Name each set, whatever the order of its links. Also gives the positions of those that are new."""
        names = []
        new = []
        with self._lock:
            if len(self._stored) > REMEMBERED_SETS:
                self._stored.clear()
            for position, spelling in enumerate(map(hash, sets)):
                slot = spelling % len(self._spellings)
                if self._spellings[slot] != spelling:
                    name = hash(frozenset(links_of(sets[position])))
                    self._spellings[slot] = spelling
                    self._names[slot] = name
                    if name not in self._stored:
                        self._stored.add(name)
                        new.append(position)
                names.append(self._names[slot])
        return names, new
