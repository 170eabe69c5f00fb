"""Naming sets of hreflang links. Every version of a page repeats its set, which is then taken apart and stored once."""

import threading
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

_Written = TypeVar("_Written", bound=Hashable)

REMEMBERED_SETS = 2_000_000
REMEMBERED_SPELLINGS = 500_000


class LinkSets:
    """Safe to share between threads. A set that is forgotten and stored again, or gets two names, changes no result.

    A name is 64 bits from Python's SipHash, so that ten million sets have a clash once in 300,000 checks.
    """

    def __init__(self) -> None:
        self._names: dict[int, int] = {}
        self._stored: set[int] = set()
        self._lock = threading.Lock()

    def name(
        self, sets: Sequence[_Written], links_of: Callable[[_Written], Iterable[Hashable]]
    ) -> tuple[list[int], list[int]]:
        """Each set's name, whatever the order of its links; and the positions of those that the caller must store."""
        spellings, new = list(map(hash, sets)), []
        with self._lock:
            if len(self._names) > REMEMBERED_SPELLINGS:
                self._names.clear()
            if len(self._stored) > REMEMBERED_SETS:
                self._stored.clear()
            for position, spelling in enumerate(spellings):
                if spelling not in self._names:
                    name = self._names[spelling] = hash(frozenset(links_of(sets[position])))
                    if name not in self._stored:
                        self._stored.add(name)
                        new.append(position)
            return list(map(self._names.__getitem__, spellings)), new
