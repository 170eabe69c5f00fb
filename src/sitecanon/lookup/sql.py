"""Looking rows up in one SQL source."""

import threading
import time
from collections.abc import Hashable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from sitecanon.errors import SitecanonError, SourceError
from sitecanon.lookup.cache import SMALL_ROWS, RefreshingCache
from sitecanon.lookup.irregular import is_regular, map_irregular, signs_of
from sitecanon.lookup.pool import Pool
from sitecanon.rules.model import Rules
from sitecanon.sources.naming import match_columns, place_of
from sitecanon.sources.sql.database import Connection, Field, Kind, subquery
from sitecanon.urls.cells import Row
from sitecanon.urls.columns import Column, Probe

# Every SQLite allows 999 parameters, and a number is asked for twice.
_VALUES_PER_QUERY = 450

_Values = tuple[Any, ...]
_Handles = dict[str, _Values]


@dataclass(frozen=True)
class _Shape:
    fields: dict[str, Field]
    """By the names in the rules."""
    select: str
    irregular: dict[Column, RefreshingCache[_Handles]] = field(default_factory=dict)


class SqlFinder:
    def __init__(self, rules: Rules, name: str, pool: Pool) -> None:
        self._rules, self._name, self._pool, self._database = rules, name, pool, pool.database
        self._source, self._seconds = rules.sources[name], rules.database.lookup_timeout
        self._query = subquery(self._source.sql or "")
        self._shape: _Shape | None = None
        self._stalled: threading.Lock | None = None

    def find(self, probes: Sequence[Probe]) -> list[Row]:
        # While the source hangs, one request at a time waits for it. The others would tie up every thread of a server.
        stalled, started = self._stalled, time.monotonic()
        if stalled and not stalled.acquire(blocking=False):
            raise self._late()
        try:
            rows = self._find(probes, self._database.stamp())
            self._stalled = None
            return rows
        except SitecanonError:
            raise
        except Exception as error:
            if isinstance(error, TimeoutError) or time.monotonic() - started >= self._seconds:
                self._stalled = stalled or threading.Lock()
                raise self._late() from None
            self._shape = self._stalled = None  # The columns may have changed.
            raise self._database.fault(place_of(self._rules, self._name), error) from None
        finally:
            if stalled:
                stalled.release()

    def _late(self) -> SourceError:
        return SourceError(
            f"{place_of(self._rules, self._name)}: no answer from {self._database.address} within {self._seconds:g}"
            " seconds. Check the database and its indexes, or raise database.lookup_timeout."
        )

    def _find(self, probes: Sequence[Probe], stamp: Hashable) -> list[Row]:
        shape = self._shape = self._shape or self._pool.run(self._describe, stamp)
        found = self._probe(shape, probes, stamp) if probes else self._fetch(shape, f"LIMIT {SMALL_ROWS}", (), stamp)
        return [dict(zip(shape.fields, values, strict=False)) for values in found]

    def _probe(self, shape: _Shape, probes: Sequence[Probe], stamp: Hashable) -> list[_Values]:
        found: list[_Values] = []
        unscanned = False
        for column, key in probes:
            handle = self._handle(shape, column)
            if not column.is_list:
                found += self._among(shape, handle, column.type.spellings(key), stamp)
            try:
                others = self._irregular(shape, column, stamp).get(key, ())
            except TimeoutError:
                unscanned, others = True, ()
            for start in range(0, len(others), _VALUES_PER_QUERY):
                found += self._among(shape, handle, others[start : start + _VALUES_PER_QUERY], stamp)
        if unscanned and not found:  # A false 404 would take a page out of the search engines.
            raise self._late()
        return list(dict.fromkeys(found))

    def _describe(self, connection: Connection) -> _Shape:
        present = self._database.describe(connection, self._query)
        fields = {name: present[own] for name, own in match_columns(self._rules, self._name, list(present)).items()}
        return _Shape(fields, self._database.select(self._query, list(fields.values())))

    def _handle(self, shape: _Shape, column: Column) -> Field:
        """The column to probe. A list is an expression that no index serves, so its rows are fetched by `order`."""
        own = shape.fields[column.name]
        return shape.fields.get(self._source.order or "id", Field(own.sql, Kind.ARRAY)) if column.is_list else own

    def _among(self, shape: _Shape, handle: Field, values: Sequence[Any], stamp: Hashable) -> list[_Values]:
        if not values:
            return []
        condition, parameters = self._database.among(handle, [value for value in values if value is not None])
        if None in values:
            condition += f" OR {handle.sql} IS NULL"
        try:
            return self._fetch(shape, f"WHERE {condition}", parameters, stamp)
        except Exception as error:
            storable = [value for value in values if not isinstance(value, str) or value.isascii()]
            if len(storable) == len(values) or not self._database.is_charset_fault(error):
                raise
            return self._among(shape, handle, storable, stamp)

    def _fetch(self, shape: _Shape, clause: str, parameters: Sequence[object], stamp: Hashable) -> list[_Values]:
        return self._pool.run(lambda connection: list(connection.rows(f"{shape.select} {clause}", parameters)), stamp)

    def _irregular(self, shape: _Shape, column: Column, stamp: Hashable) -> _Handles:
        if not (scanned := shape.irregular.get(column)):
            if is_regular(column, shape.fields[column.name]):
                return {}
            scanned = RefreshingCache(partial(self._scan, shape, column), self._source.cache, self._seconds)
            scanned = shape.irregular.setdefault(column, scanned)
        return scanned.get(stamp)

    def _scan(self, shape: _Shape, column: Column) -> tuple[_Handles, int]:
        count = f"SELECT count(*) FROM (SELECT 1 FROM {self._query} LIMIT {SMALL_ROWS + 1}) AS counted"

        def scan_if_small(connection: Connection) -> tuple[_Handles | None, int]:
            [(rows,)] = connection.rows(count)
            small = int(rows) <= SMALL_ROWS
            return (map_irregular(column, self._suspects(shape, column, connection)) if small else None), int(rows)

        handles, rows = self._pool.run(scan_if_small, self._database.stamp())
        if handles is None:  # This may take longer than a look-up's connection allows.
            with closing(self._database.connect(self._rules.database.timeout)) as connection:
                handles = map_irregular(column, self._suspects(shape, column, connection))
        return handles, rows

    def _suspects(self, shape: _Shape, column: Column, connection: Connection) -> Iterator[_Values]:
        stored, signs = shape.fields[column.name], signs_of(column)
        condition, parameters = self._database.odd(stored, signs) if signs else (f"{stored.sql} IS NOT NULL", ())
        pair = ", ".join(map(self._database.comparable, (stored, self._handle(shape, column))))
        return connection.rows(f"SELECT {pair} FROM {self._query} WHERE {condition}", parameters)
