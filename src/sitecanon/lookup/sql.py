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
class _Schema:
    """What is known of a source's columns, once the database has described them."""

    fields: dict[str, Field]
    """The columns, by their names in the rules."""
    select: str
    irregular: dict[Column, IrregularValues | None] = field(default_factory=dict)


class _ScanPendingError(Exception):
    """No index found a row, and the first scan has not ended. A false 404 would take a page out of search engines."""


class SqlFinder:
    """The finder for a source in a database, which it asks by indexed queries."""

    def __init__(self, rules: Rules, name: str, pool: Pool) -> None:
        self._rules = rules
        self._name = name
        self._pool = pool
        self._database = pool.database
        self._source = rules.sources[name]
        self._timeout = rules.database.lookup_timeout
        self._query = subquery(self._source.sql or "")
        self._schema: _Schema | None = None
        self._is_stalled = False
        self._trial_lock = threading.Lock()

    def rows(self, wanted: Sequence[Sequence[Probe]]) -> list[Row]:
        return self._run_lookup(lambda schema, stamp: self._search(schema, wanted, stamp))

    def first_row(self) -> Row | None:
        rows = self._run_lookup(lambda schema, stamp: self._fetch(schema, "LIMIT 1", (), stamp))
        return rows[0] if rows else None

    def check(self) -> None:
        self.first_row()

    def _run_lookup(self, find: Callable[[_Schema, Hashable], list[_Values]]) -> list[Row]:
        """Call `find`, give its values their column names, and turn any failure into a SourceError."""
        # While the source hangs, one request at a time waits for it. The others would tie up every thread of a server.
        is_trial = self._is_stalled
        started = time.monotonic()
        if is_trial and not self._trial_lock.acquire(blocking=False):
            raise self._timeout_error()
        try:
            stamp = self._database.stamp()
            schema = self._schema or self._pool.run(self._describe, stamp)
            self._schema = schema
            rows: list[Row] = [dict(zip(schema.fields, values, strict=False)) for values in find(schema, stamp)]
            self._is_stalled = False
            return rows
        except SitecanonError:
            raise
        except _ScanPendingError:
            raise SourceError(
                f"{place_of(self._rules, self._name)}: still being scanned for irregular values after"
                f" {self._timeout:g} seconds. Try again, raise database.lookup_timeout, or set scan = false."
            ) from None
        except Exception as error:
            if isinstance(error, TimeoutError) or time.monotonic() - started >= self._timeout:
                self._is_stalled = True
                raise self._timeout_error() from None
            self._is_stalled = False
            self._schema = None  # The columns may have changed.
            raise self._database.fault(place_of(self._rules, self._name), error) from None
        finally:
            if is_trial:
                self._trial_lock.release()

    def _timeout_error(self) -> SourceError:
        return SourceError(
            f"{place_of(self._rules, self._name)}: no answer from {self._database.url} within {self._timeout:g}"
            " seconds. Check the database and its indexes, or raise database.lookup_timeout."
        )

    def _describe(self, connection: Connection) -> _Schema:
        present = self._database.describe(connection, self._query)
        matched = match_columns(self._rules, self._name, list(present))
        fields = {name: present[source_name] for name, source_name in matched.items()}
        return _Schema(fields, self._database.select(self._query, list(fields.values())))

    def _search(self, schema: _Schema, wanted: Sequence[Sequence[Probe]], stamp: Hashable) -> list[_Values]:
        """Fetch the rows that hold a usual spelling of the wanted keys, or an irregular one that a scan has found."""
        if not wanted:
            return self._fetch(schema, "", (), stamp)
        # A scan would hold every row's dates and lists in memory, so the policy tests those where it can.
        wanted = [probes for probes in wanted if is_indexable(probes)] or wanted
        scans = self._scans(schema, wanted)
        irregular = {probe: scan.handles_if_ready(probe[1], stamp) for probe, scan in scans.items()}

        def matching_rows() -> list[_Values]:
            tests = [self._tests(schema, probes, irregular) for probes in wanted]
            # Each choice of columns is a query of its own, because OR keeps some planners from using an index.
            return [row for chosen in product(*tests) for row in self._rows_passing(schema, chosen, stamp)]

        rows = matching_rows()
        if not rows and None in irregular.values():
            try:
                irregular = {
                    probe: scan.wait_for_handles(probe[1], stamp, self._timeout) for probe, scan in scans.items()
                }
            except TimeoutError:
                raise _ScanPendingError from None
            rows = matching_rows() if any(irregular.values()) else []
        return list(dict.fromkeys(rows))

    def _scans(self, schema: _Schema, wanted: Sequence[Sequence[Probe]]) -> dict[Probe, IrregularValues]:
        """Map each probe whose column is scanned for irregular values to that scan."""
        scans = {}
        for probes in wanted:
            for column, key in probes:
                scan = self._scan_for(schema, column)
                if scan:
                    scans[column, key] = scan
        return scans

    def _scan_for(self, schema: _Schema, column: Column) -> IrregularValues | None:
        """Give the column's index of irregular values, made on first use, or None if it is not to be scanned."""
        if column not in schema.irregular:
            stored = schema.fields[column.name]
            scan = None
            if self._source.scan and not is_regular(column, stored):
                handle = self._handle(schema, column)
                keep = self._source.cache or 0
                timeout = self._rules.database.timeout
                scan = IrregularValues(self._pool, self._query, column, stored, handle, keep, timeout)
            schema.irregular.setdefault(column, scan)
        return schema.irregular[column]

    def _handle(self, schema: _Schema, column: Column) -> Field:
        """Choose the field by which a column's rows are fetched.

        A list is an expression that no index serves, so its rows are fetched by `order`.
        """
        stored = schema.fields[column.name]
        if not column.is_list:
            return stored
        return schema.fields.get(self._source.order or "id", Field(stored.sql, Kind.ARRAY))

    def _tests(self, schema: _Schema, probes: Sequence[Probe], irregular: dict[Probe, _Values | None]) -> list[_Test]:
        """Make one test for each column of a placeholder."""
        values: dict[Column, _Values] = {}
        for probe in probes:
            column, key = probe
            usual = () if column.is_list else column.type.spellings(key)
            values[column] = (*values.get(column, ()), *usual, *(irregular.get(probe) or ()))
        return [(self._handle(schema, column), held) for column, held in values.items()]

    def _rows_passing(self, schema: _Schema, tests: Sequence[_Test], stamp: Hashable) -> list[_Values]:
        """Fetch at least the rows that pass every test. A test with too many values for one query may be left out."""
        max_values = _VALUES_PER_QUERY // len(tests)
        (first, values), *others = sorted(tests, key=lambda test: len(test[1]))
        others = [test for test in others if len(test[1]) <= max_values]
        chunks = (values[start : start + max_values] for start in range(0, len(values), max_values))
        return [row for chunk in chunks for row in self._select_rows(schema, [(first, chunk), *others], stamp)]

    def _select_rows(self, schema: _Schema, tests: Sequence[_Test], stamp: Hashable) -> list[_Values]:
        """Fetch the rows that pass every test, in one query."""
        conditions: list[str] = []
        parameters: list[object] = []
        for handle, values in tests:
            not_null = [value for value in values if value is not None]
            condition, condition_parameters = self._database.among(handle, not_null)
            conditions.append(f"({condition} OR {handle.sql} IS NULL)" if None in values else f"({condition})")
            parameters += condition_parameters
        try:
            return self._fetch(schema, f"WHERE {' AND '.join(conditions)}", parameters, stamp)
        except Exception as error:
            if not self._database.is_charset_fault(error):
                raise
            # A value that the column cannot store is in no row. Which one it was is not told.
            for index, (handle, values) in enumerate(tests):
                storable = self._storable(schema, handle, values, stamp)
                if storable != values:
                    return self._select_rows(schema, [*tests[:index], (handle, storable), *tests[index + 1 :]], stamp)
            raise

    def _storable(self, schema: _Schema, handle: Field, values: _Values, stamp: Hashable) -> _Values:
        """Keep the values that the column's character set can store."""

        def is_storable(value: str) -> bool:
            condition, parameters = self._database.among(handle, [value])
            try:
                self._fetch(schema, f"WHERE {condition} LIMIT 0", parameters, stamp)
            except Exception as error:
                return not self._database.is_charset_fault(error)
            return True

        return tuple(value for value in values if not isinstance(value, str) or value.isascii() or is_storable(value))

    def _fetch(self, schema: _Schema, clause: str, parameters: Sequence[object], stamp: Hashable) -> list[_Values]:
        query = f"{schema.select} {clause}"
        return self._pool.run(lambda connection: self._database.fetch_all(connection, query, parameters), stamp)
