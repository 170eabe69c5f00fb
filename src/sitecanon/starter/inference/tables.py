"""Reading a few rows of each table, under a time limit. A table that fails or is slow is left out."""

import re
import sys
import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from sitecanon.sources.sql.database import Connection, Field, Kind, WhereClause
from sitecanon.starter.catalogue import Catalogue, DatabaseTable
from sitecanon.starter.inference.dialects import dialect_of
from sitecanon.urls.cells import cell

SampledValue = str | None
SampledRow = tuple[SampledValue, ...]
"""The text of each of a table's `columns`."""

SAMPLE_ROWS = 1000
QUERY_SECONDS = 10
TOTAL_SECONDS = 120
LONG_TEXT = "…"
"""Stands for a value that is too long to be part of a URL."""

_MAX_LENGTH = 300
_MAX_FOUND_ROWS = 10_000
_VALUES_AT_ONCE = 10_000  # SQLite takes 32,766 parameters, and a number is passed both as a number and as text.


@dataclass(frozen=True)
class Sample:
    rows: list[SampledRow]
    is_whole: bool


class TableReader:
    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        self.dialect = dialect_of(catalogue.database)
        self.unread: set[DatabaseTable] = set()
        """The tables for which a query failed, or found no time left."""
        self.sample = cache(self._read_sample)
        self.identifier = cache(self._spell_identifier)
        self._fields = cache(self._read_fields)
        self._connection: Connection | None = None
        self._seconds_left: float = TOTAL_SECONDS

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def find(self, table: DatabaseTable, column: str, values: Collection[str]) -> list[SampledRow]:
        """Find the rows whose column holds one of `values`."""
        sample = self.sample(table)
        if sample.is_whole:
            position = table.columns.index(column)
            return [row for row in sample.rows if row[position] in values]
        return self._select_among(table, column, values)

    def count(self, table: DatabaseTable, column: str, values: Collection[str]) -> dict[SampledValue, int] | None:
        """Count the rows for each of `values` in a column. Return None where the database does not answer."""
        counts: dict[SampledValue, int] = {}
        for condition, parameters in self._among(table, column, values):
            key = self._source_column(column)
            sql = f"SELECT {self.dialect.text(key)}, count(*) FROM {self._source(table)}"
            rows = self._query(table, f"{sql} WHERE {condition} GROUP BY {key}", parameters)
            counts |= {value: int(count or 0) for value, count in rows}
        return None if table in self.unread else counts

    def _read_sample(self, table: DatabaseTable) -> Sample:
        """Read a small table whole. Of a large one, read the first rows, and some from all over its integer key."""
        rows = self._select(table, ("1 = 1", ()), SAMPLE_ROWS + 1)
        if len(rows) <= SAMPLE_ROWS:
            return Sample(rows, is_whole=True)
        key = table.single_key
        spread = self._select_among(table, key, self._spread_keys(table, key)) if key else []
        return Sample(list(dict.fromkeys([*spread, *rows]))[:SAMPLE_ROWS], is_whole=False)

    def _spread_keys(self, table: DatabaseTable, key: str) -> set[str]:
        if not table.is_integer(key):
            return set()
        # Apart, each is one step down the index in every database.
        ends = (f"(SELECT {end}({self._source_column(key)}) FROM {self._source(table)})" for end in ("min", "max"))
        for first, last in self._query(table, f"SELECT {', '.join(ends)}"):
            if re.fullmatch("-?[0-9]+ -?[0-9]+", f"{first} {last}"):
                keys = range(int(first or 0), int(last or 0))
                step = (keys.stop - keys.start) * 2 // SAMPLE_ROWS
                return set(map(str, keys[:: step | 1]))  # An even step might meet only one of two alternating kinds.
        return set()

    def _select_among(self, table: DatabaseTable, column: str, values: Collection[str]) -> list[SampledRow]:
        clauses = self._among(table, column, values)
        return [row for clause in clauses for row in self._select(table, clause, _MAX_FOUND_ROWS)]

    def _among(self, table: DatabaseTable, column: str, values: Collection[str]) -> Iterator[WhereClause]:
        field = self._fields(table).get(column, Field(self._source_column(column), Kind.OTHER))
        ordered = sorted(values)
        for start in range(0, len(ordered), _VALUES_AT_ONCE):
            yield self.catalogue.database.among(field, ordered[start : start + _VALUES_AT_ONCE])

    def _select(self, table: DatabaseTable, where: WhereClause, limit: int) -> list[SampledRow]:
        if not table.columns:
            return []
        texts = (self.dialect.text(self._source_column(column), table.types[column]) for column in table.columns)
        selected = ", ".join(f"substr({text}, 1, {_MAX_LENGTH})" for text in texts)
        condition, parameters = where
        return self._query(
            table, f"SELECT {selected} FROM {self._source(table)} WHERE {condition} LIMIT {limit}", parameters
        )

    def _source(self, table: DatabaseTable) -> str:
        return f"{self.catalogue.quoted(table.schema, table.name)} AS source"

    def _source_column(self, column: str) -> str:
        return f"source.{self.catalogue.quoted(column)}"

    def _read_fields(self, table: DatabaseTable) -> dict[str, Field]:
        try:
            return self.catalogue.database.describe(self._connect(), self._source(table))
        except Exception:  # The drivers' exceptions share no base.
            self.close()
            return {}

    def _query(self, table: DatabaseTable, sql: str, parameters: Sequence[object] = ()) -> list[SampledRow]:
        """Run a query on a table. After a failure there are no rows, and no message, which might quote a value."""
        if table in self.unread or self._seconds_left <= 0:
            self.unread.add(table)
            return []
        start = time.monotonic()
        try:
            return [tuple(map(_value, row)) for row in self._connect().rows(sql, parameters)]
        except Exception:
            self.unread.add(table)
            self.close()
            return []
        finally:
            self._seconds_left -= time.monotonic() - start

    def _spell_identifier(self, name: str) -> str:
        """Quote a name only if it needs that. The database knows best which words it reserves."""
        if re.fullmatch("(?!current_)[a-z][a-z0-9_]*", name):
            try:
                list(self._connect().rows(f"SELECT {name}.{name} FROM (SELECT 1 AS {name}) {name}"))
            except Exception:
                self.close()
            else:
                return name
        return self.catalogue.quoted(name)

    def _connect(self) -> Connection:
        if not self._connection:
            self._connection = self.catalogue.database.connect(QUERY_SECONDS)
        return self._connection


def _value(stored: object) -> SampledValue:
    if stored is None:
        return None
    text = cell(stored)
    # Most values repeat: within a column, and wherever a parent's row is read again.
    return sys.intern(text) if len(text) < _MAX_LENGTH else LONG_TEXT
