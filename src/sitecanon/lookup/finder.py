"""Finding the few rows that one URL may name, in any source."""

import os
import time
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Protocol

from sitecanon.lookup.pool import Pool
from sitecanon.lookup.sql import SqlFinder
from sitecanon.rules.model import Rules
from sitecanon.sources.sql.choosing import database_of
from sitecanon.sources.sql.database import Database
from sitecanon.urls.cells import Row
from sitecanon.urls.columns import Probe

_MOST_ANSWERS = 10_000
_MOST_ROWS_PER_ANSWER = 100


class _Finder(Protocol):
    def find(self, probes: Sequence[Probe]) -> list[Row]: ...


@dataclass
class _State:
    """What belongs to one process: connections, and work that its threads have in hand."""

    pools: dict[Database, Pool] = field(default_factory=dict)
    finders: dict[str, _Finder] = field(default_factory=dict)
    answers: OrderedDict[tuple[str, tuple[Probe, ...]], tuple[float, list[Row]]] = field(default_factory=OrderedDict)


class Lookup:
    """Safe to share between threads and across a fork. Nothing is opened before the first `find`."""

    def __init__(self, rules: Rules, objects: Mapping[str, object]) -> None:
        self._rules, self._objects = rules, objects
        # A parent's state stays here unused, because closing its connections would close them for the parent too.
        self._by_process: dict[int, _State] = {}

    def find(self, source: str, probes: Sequence[Probe]) -> Sequence[Row]:
        """At least the rows that satisfy one of `probes`; with none, the first 1,000 rows."""
        state = self._by_process.get(os.getpid()) or self._by_process.setdefault(os.getpid(), _State())
        finder = state.finders.get(source) or state.finders.setdefault(source, self._finder(source, state))
        if not (seconds := self._rules.sources[source].cache):
            return finder.find(probes)
        question, now = (source, tuple(probes)), time.monotonic()
        expires, rows = state.answers.get(question, (now, []))
        if expires <= now:
            rows = finder.find(probes)
            if not probes or len(rows) <= _MOST_ROWS_PER_ANSWER:
                state.answers[question] = now + seconds, rows
            if len(state.answers) > _MOST_ANSWERS:
                with suppress(KeyError):
                    state.answers.popitem(last=False)
        return rows

    def close(self) -> None:
        """Close the connections. A later `find` opens new ones."""
        for pool in list(self._by_process.get(os.getpid(), _State()).pools.values()):
            pool.close()

    def _finder(self, source: str, state: _State) -> _Finder:
        if database := database_of(self._rules, source, self._objects):
            pool = state.pools.setdefault(database, Pool(database, self._rules.database.lookup_timeout))
            return SqlFinder(self._rules, source, pool)
        from sitecanon.lookup.memory import MemoryFinder  # Arrow is too heavy for a site that has only SQL.

        return MemoryFinder(self._rules, source, self._objects)
