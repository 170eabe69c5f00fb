"""Scanning a column of a database for irregular values, which `lookup.irregular` defines.

The database filters out the usual spellings, so those cost little time and no memory.
"""

import threading
import time
from collections.abc import Hashable
from contextlib import suppress
from typing import Any

from sitecanon.lookup.cache import GRACE_SECONDS, SMALL_ROWS, Loaded, RefreshingCache
from sitecanon.lookup.irregular import hints_of, irregular_keys
from sitecanon.lookup.pool import Pool
from sitecanon.sources.sql.database import Connection, Field
from sitecanon.urls.columns import Column

_Handles = dict[str, tuple[Any, ...]]
"""For each key, its handles: the values by which an indexed query finds its irregularly stored rows."""


class IrregularValues:
    """An index of one column's irregular values, which is built by a scan.

    It maps a key to its handles: the values of the `handle` column in the rows that store the key irregularly.
    """

    def __init__(
        self, pool: Pool, query: str, column: Column, stored: Field, handle: Field, keep: float, timeout: float
    ) -> None:
        """Prepare the scan, which the first look-up starts.

        A scan's result is kept for at least `keep` seconds. `timeout` limits the scan of a large source.
        """
        self._pool = pool
        self._column = column
        self._timeout = timeout
        database = pool.database
        hints = hints_of(column)
        if hints:
            condition, self._parameters = database.where_maybe_irregular(stored, hints)
        else:
            condition = f"{stored.sql} IS NOT NULL"
            self._parameters = ()
        self._scan_query = (
            f"SELECT {database.comparable(stored)}, {database.comparable(handle)} FROM {query} WHERE {condition}"
        )
        self._count_query = f"SELECT count(*) FROM (SELECT 1 FROM {query} LIMIT {SMALL_ROWS + 1}) AS counted"
        self._cache = RefreshingCache(self._scan, keep)
        self._counted = threading.Event()
        self._is_large = False
        self._grace_ends = time.monotonic() + GRACE_SECONDS

    def handles_if_ready(self, key: str, stamp: Hashable) -> tuple[Any, ...] | None:
        """Give the key's handles, or None while the first scan of a large or slow source is running."""
        if not self._cache.is_loaded:
            with suppress(TimeoutError):
                return self.wait_for_handles(key, stamp, 0)
            self._counted.wait(max(self._grace_ends - time.monotonic(), 0))
        seconds = 0 if self._is_large and not self._cache.is_loaded else GRACE_SECONDS
        with suppress(TimeoutError):
            return self.wait_for_handles(key, stamp, seconds)
        return None

    def wait_for_handles(self, key: str, stamp: Hashable, seconds: float) -> tuple[Any, ...]:
        """Give the key's handles. Raises TimeoutError once the first scan has run for `seconds`."""
        return self._cache.get(stamp, seconds).get(key, ())

    def _scan(self) -> Loaded[_Handles]:
        """Count the source's rows, and collect its handles. A large source is read on a connection of its own."""
        stamp = self._pool.database.stamp()
        try:
            [(count,)] = self._pool.run(lambda connection: list(connection.rows(self._count_query)), stamp)
            self._is_large = int(count) > SMALL_ROWS
        finally:
            self._counted.set()
        if not self._is_large:
            return Loaded(self._pool.run(self._collect_handles, stamp), int(count), stamp)
        return Loaded(self._pool.run_scan(self._collect_handles, self._timeout), int(count), stamp)

    def _collect_handles(self, connection: Connection) -> _Handles:
        """Run the scan's query, and map each irregularly stored key to its distinct handles."""
        handles: dict[str, Any] = {}
        for stored, handle in connection.rows(self._scan_query, self._parameters):
            for key in irregular_keys(self._column, stored):
                handles.setdefault(key, []).append(handle)
        for key, listed in handles.items():
            handles[key] = tuple(dict.fromkeys(listed))
        return handles
