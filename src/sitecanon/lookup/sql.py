"""Looking rows up in one SQL source."""

import threading
import time
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from sitecanon.errors import SitecanonError, SourceError
from sitecanon.lookup.irregular import is_indexable, is_regular
from sitecanon.lookup.pool import Pool
from sitecanon.lookup.scan import IrregularValues
from sitecanon.rules.model import Rules
from sitecanon.sources.columns import match_columns, place_of
from sitecanon.sources.sql.database import Connection, Field, Kind, subquery
from sitecanon.urls.cells import Row
from sitecanon.urls.columns import Column, Probe

# Every SQLite allows 999 parameters, and a number is asked for twice.
_VALUES_PER_QUERY = 450

_Values = tuple[Any, ...]
_Test = tuple[Field, _Values]
"""A column, and the values of which it must hold one."""


@dataclass(frozen=True)
class _Shape:
    fields: dict[str, Field]
    """By the names in the rules."""
    select: str
    irregular: dict[Column, IrregularValues | None] = field(default_factory=dict)


class _Unscanned(Exception):
    """No index found a row, and the first scan has not ended. A false 404 would take a page out of search engines."""


class SqlFinder:
    def __init__(self, rules: Rules, name: str, pool: Pool) -> None:
        self._rules, self._name, self._pool, self._database = rules, name, pool, pool.database
        self._source, self._seconds = rules.sources[name], rules.database.lookup_timeout
        self._query = subquery(self._source.sql or "")
        self._shape: _Shape | None = None
        self._is_stalled = False
        self._trial = threading.Lock()

    def rows(self, wanted: Sequence[Sequence[Probe]]) -> list[Row]:
        return self._ask(lambda shape, stamp: self._search(shape, wanted, stamp))

    def first_row(self) -> Row | None:
        return next(iter(self._ask(lambda shape, stamp: self._fetch(shape, "LIMIT 1", (), stamp))), None)

    def check(self) -> None:
        self.first_row()

    def _ask(self, find: Callable[[_Shape, Hashable], list[_Values]]) -> list[Row]:
        # While the source hangs, one request at a time waits for it. The others would tie up every thread of a server.
        is_trial = self._is_stalled
        started = time.monotonic()
        if is_trial and not self._trial.acquire(blocking=False):
            raise self._late()
        try:
            stamp = self._database.stamp()
            shape = self._shape = self._shape or self._pool.run(self._describe, stamp)
            rows: list[Row] = [dict(zip(shape.fields, values, strict=False)) for values in find(shape, stamp)]
            self._is_stalled = False
            return rows
        except SitecanonError:
            raise
        except _Unscanned:
            raise SourceError(
                f"{place_of(self._rules, self._name)}: still being scanned for irregular values after"
                f" {self._seconds:g} seconds. Try again, raise database.lookup_timeout, or set scan = false."
            ) from None
        except Exception as error:
            if isinstance(error, TimeoutError) or time.monotonic() - started >= self._seconds:
                self._is_stalled = True
                raise self._late() from None
            self._is_stalled = False
            self._shape = None  # The columns may have changed.
            raise self._database.fault(place_of(self._rules, self._name), error) from None
        finally:
            if is_trial:
                self._trial.release()

    def _late(self) -> SourceError:
        return SourceError(
            f"{place_of(self._rules, self._name)}: no answer from {self._database.address} within {self._seconds:g}"
            " seconds. Check the database and its indexes, or raise database.lookup_timeout."
        )

    def _describe(self, connection: Connection) -> _Shape:
        present = self._database.describe(connection, self._query)
        fields = {name: present[own] for name, own in match_columns(self._rules, self._name, list(present)).items()}
        return _Shape(fields, self._database.select(self._query, list(fields.values())))

    def _search(self, shape: _Shape, wanted: Sequence[Sequence[Probe]], stamp: Hashable) -> list[_Values]:
        if not wanted:
            return self._fetch(shape, "", (), stamp)
        # A scan would hold every row's dates and lists in memory, so the policy tests those where it can.
        wanted = [probes for probes in wanted if is_indexable(probes)] or wanted
        scans = {probe: scan for probes in wanted for probe in probes if (scan := self._scan(shape, probe[0]))}
        irregular = {probe: scan.known(probe[1], stamp) for probe, scan in scans.items()}

        def matching() -> list[_Values]:
            tests = [self._tests(shape, probes, irregular) for probes in wanted]
            # Each choice of columns is a query of its own, because OR keeps some planners from using an index.
            return [row for chosen in product(*tests) for row in self._passing(shape, chosen, stamp)]

        if not (found := matching()) and None in irregular.values():
            try:
                irregular = {probe: scan.awaited(probe[1], stamp, self._seconds) for probe, scan in scans.items()}
            except TimeoutError:
                raise _Unscanned from None
            found = matching() if any(irregular.values()) else []
        return list(dict.fromkeys(found))

    def _scan(self, shape: _Shape, column: Column) -> IrregularValues | None:
        if column not in shape.irregular:
            stored, scan = shape.fields[column.name], None
            if self._source.scan and not is_regular(column, stored):
                handle = self._handle(shape, column)
                keep = self._source.cache or 0
                timeout = self._rules.database.timeout
                scan = IrregularValues(self._pool, self._query, column, stored, handle, keep, timeout)
            shape.irregular.setdefault(column, scan)
        return shape.irregular[column]

    def _handle(self, shape: _Shape, column: Column) -> Field:
        """The column to search. A list is an expression that no index serves, so its rows are fetched by `order`."""
        own = shape.fields[column.name]
        return shape.fields.get(self._source.order or "id", Field(own.sql, Kind.ARRAY)) if column.is_list else own

    def _tests(self, shape: _Shape, probes: Sequence[Probe], irregular: dict[Probe, _Values | None]) -> list[_Test]:
        """One test for each column of a placeholder."""
        values: dict[Column, _Values] = {}
        for probe in probes:
            column, key = probe
            usual = () if column.is_list else column.type.spellings(key)
            values[column] = (*values.get(column, ()), *usual, *(irregular.get(probe) or ()))
        return [(self._handle(shape, column), held) for column, held in values.items()]

    def _passing(self, shape: _Shape, tests: Sequence[_Test], stamp: Hashable) -> list[_Values]:
        """Fetch at least the rows that pass every test. A test with too many values for one query may be left out."""
        most = _VALUES_PER_QUERY // len(tests)
        (first, values), *others = sorted(tests, key=lambda test: len(test[1]))
        others = [test for test in others if len(test[1]) <= most]
        chunks = (values[start : start + most] for start in range(0, len(values), most))
        return [row for chunk in chunks for row in self._select(shape, [(first, chunk), *others], stamp)]

    def _select(self, shape: _Shape, tests: Sequence[_Test], stamp: Hashable) -> list[_Values]:
        conditions: list[str] = []
        parameters: list[object] = []
        for handle, values in tests:
            condition, own = self._database.among(handle, [value for value in values if value is not None])
            conditions.append(f"({condition} OR {handle.sql} IS NULL)" if None in values else f"({condition})")
            parameters += own
        try:
            return self._fetch(shape, f"WHERE {' AND '.join(conditions)}", parameters, stamp)
        except Exception as error:
            if not self._database.is_charset_fault(error):
                raise
            # A value that the column cannot store is in no row. Which one it was is not told.
            for index, (handle, values) in enumerate(tests):
                if (storable := self._storable(shape, handle, values, stamp)) != values:
                    return self._select(shape, [*tests[:index], (handle, storable), *tests[index + 1 :]], stamp)
            raise

    def _storable(self, shape: _Shape, handle: Field, values: _Values, stamp: Hashable) -> _Values:
        def is_storable(value: str) -> bool:
            condition, parameters = self._database.among(handle, [value])
            try:
                self._fetch(shape, f"WHERE {condition} LIMIT 0", parameters, stamp)
            except Exception as error:
                return not self._database.is_charset_fault(error)
            return True

        return tuple(value for value in values if not isinstance(value, str) or value.isascii() or is_storable(value))

    def _fetch(self, shape: _Shape, clause: str, parameters: Sequence[object], stamp: Hashable) -> list[_Values]:
        query = f"{shape.select} {clause}"
        return self._pool.run(lambda connection: self._database.few_rows(connection, query, parameters), stamp)
