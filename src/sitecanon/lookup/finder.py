"""Finding the few rows that one URL may name, in any source."""

import os
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Protocol

from cachetools import TTLCache

from sitecanon.lookup.pool import Pool
from sitecanon.lookup.sql import SqlFinder
from sitecanon.rules.model import Rules
from sitecanon.sources.sql.database import Database
from sitecanon.sources.sql.drivers import database_of, reads_a_file
from sitecanon.urls.cells import Row
from sitecanon.urls.columns import Probe

_MAX_CACHED_ROWS = 10_000


class _Finder(Protocol):
    def rows(self, wanted: Sequence[Sequence[Probe]]) -> list[Row]: ...

    def first_row(self) -> Row | None: ...

    def check(self) -> None: ...


class _CachedFinder:
    """A finder whose results are used again for a source's `cache` seconds."""

    def __init__(self, finder: _Finder, seconds: float) -> None:
        self._finder = finder
        self._lock = threading.Lock()
        self._results: TTLCache[object, list[Row]] = TTLCache(
            _MAX_CACHED_ROWS, seconds, getsizeof=lambda rows: len(rows) or 1
        )

    def rows(self, wanted: Sequence[Sequence[Probe]]) -> list[Row]:
        return self._cached_rows(tuple(map(tuple, wanted)), lambda: self._finder.rows(wanted))

    def first_row(self) -> Row | None:
        def find() -> list[Row]:
            row = self._finder.first_row()
            return [row] if row else []

        rows = self._cached_rows(None, find)
        return rows[0] if rows else None

    def check(self) -> None:
        self._finder.check()

    def _cached_rows(self, key: object, find: Callable[[], list[Row]]) -> list[Row]:
        """Return copies of the rows cached under `key`, calling `find` and caching its rows if there are none."""
        with self._lock:
            rows = self._results.get(key)
        if rows is None:
            rows = find()
            with self._lock, suppress(ValueError):  # The result alone is larger than the cache.
                self._results[key] = rows
        return [dict(row) for row in rows]  # The application may edit the row of a decision.


@dataclass
class _ProcessState:
    """What belongs to one process: connections, and work that its threads have in hand."""

    pools: dict[Database, Pool] = field(default_factory=dict)
    finders: dict[str, _Finder] = field(default_factory=dict)


class Lookup:
    """The look-ups of one site, in all its sources.

    It is safe to share between threads and across a fork. Nothing is opened before the first look-up.
    """

    def __init__(self, rules: Rules, objects: Mapping[str, object]) -> None:
        self._rules = rules
        self._objects = objects
        # A parent's state stays here unused, because closing its connections would close them for the parent too.
        self._by_process: dict[int, _ProcessState] = {}

    @property
    def reads_only_files(self) -> bool:
        """Whether every source is a file, or in SQLite, so that no look-up waits for the network."""
        return all(reads_a_file(self._rules, name, self._objects) for name in self._rules.sources)

    def rows(self, source: str, wanted: Sequence[Sequence[Probe]]) -> Sequence[Row]:
        """Find at least the rows that satisfy every placeholder. With no placeholder, that is every row.

        `wanted` holds each placeholder's alternatives, of which a row must satisfy one.
        """
        return self._finder(source).rows(wanted) if all(wanted) else []

    def first_row(self, source: str) -> Row | None:
        return self._finder(source).first_row()

    def check(self, source: str) -> None:
        """Raise the source's fault, if it has one, even while its last good rows are still served."""
        self._finder(source).check()

    def close(self) -> None:
        """Close the connections. A later look-up opens new ones."""
        state = self._by_process.get(os.getpid(), _ProcessState())
        for pool in list(state.pools.values()):
            pool.close()

    def _finder(self, source: str) -> _Finder:
        # With `setdefault`, threads that race to make the first state or finder all get the same one.
        state = self._by_process.get(os.getpid()) or self._by_process.setdefault(os.getpid(), _ProcessState())
        return state.finders.get(source) or state.finders.setdefault(source, self._new_finder(source, state))

    def _new_finder(self, source: str, state: _ProcessState) -> _Finder:
        """Make a source's finder: by SQL, on a pool that is kept in `state`, or else in memory."""
        finder: _Finder
        rule = self._rules.sources[source]
        database = database_of(self._rules, source, self._objects)
        if database:
            limits = self._rules.database
            pool = state.pools.setdefault(database, Pool(database, limits.lookup_connections, limits.lookup_timeout))
            finder = SqlFinder(self._rules, source, pool)
            return _CachedFinder(finder, rule.cache) if rule.cache else finder
        from sitecanon.lookup.memory import MemoryFinder  # Arrow is too heavy for a site that has only SQL.

        finder = MemoryFinder(self._rules, source, self._objects)
        return _CachedFinder(finder, rule.cache) if rule.cache and rule.file else finder  # Others keep their rows.
