"""The database of facts about one site. It spills to disk, so a site of any size fits."""

import re
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cache
from importlib.resources import files
from string import Template
from typing import Any, NamedTuple

import duckdb
import pyarrow as pa

from sitecanon.formats.main_text import MIN_TEXT_LENGTH
from sitecanon.formats.sitemap.dates import PLAIN_DATE, earliest_moment
from sitecanon.quoting import literal
from sitecanon.scratch import Scratch
from sitecanon.urls.hreflang import X_DEFAULT, code_fault
from sitecanon.urls.keys import valid_text
from sitecanon.urls.origin import is_local_host

MAX_REDIRECTS = 10
"""Googlebot follows this many redirects."""
USERINFO = r"://[^/?#\s]*@"
"""A URL's user name and password, which no report shows."""

_ROWS_AT_ONCE = 10_000
_ROWS_IN_A_BATCH = 100_000
_DERIVED_NAME = re.compile(r"CREATE (?:TABLE|VIEW) (\w+) AS")


class Place(NamedTuple):
    """A file's number, and a line in it."""

    file: int | None = None
    line: int | None = None


class Facts:
    """The tables of `schema.sql`. Several threads may `record` and `insert` at once."""

    def __init__(self, database: duckdb.DuckDBPyConnection, now: datetime, staging: bool, excluded: str | None) -> None:
        self.database = database
        self.now = now
        self.file_names: list[str] = []
        self._waiting: dict[str, list[dict[str, object]]] = defaultdict(list)
        self._lock = threading.Lock()
        recorded, derived = _schema()
        self._not_yet_derived = dict(derived)
        database.execute(recorded)
        self._add_function("earliest_moment", _earliest_seconds, "DOUBLE")
        self._add_function("hreflang_code_fault", _hreflang_code_fault, "VARCHAR")
        self._add_function("is_local_host", is_local_host, "BOOLEAN")
        self.record("audit", now=now.timestamp(), staging=staging, excluded=excluded)

    def add_file(self, name: str) -> int:
        """Give a file its number. Findings are reported in the order of these numbers."""
        number = len(self.file_names)
        self.file_names.append(valid_text(name))
        self.record("files", file=number, name=name)
        return number

    def record(self, table: str, /, **row: object) -> None:
        """Add one row to a table. The columns that it does not name are NULL."""
        with self._lock:
            rows = self._waiting[table]
            rows.append(row)
            if len(rows) >= _ROWS_AT_ONCE:
                self._store_waiting(table)

    def insert(self, table: str, rows: pa.Table) -> None:
        """Add many rows, which have the table's columns in its order."""
        with self.database.cursor() as cursor:
            cursor.from_arrow(rows).insert_into(table)

    def execute(self, sql: str, parameters: object = None) -> None:
        self._prepare(sql)
        self.database.execute(sql, parameters)

    def rows(self, sql: str, parameters: object = None) -> Iterator[tuple[Any, ...]]:
        """Stream a query's rows. Facts may be recorded meanwhile."""
        self._prepare(sql)
        with self.database.cursor() as cursor:
            cursor.execute(sql, parameters)
            while rows := cursor.fetchmany(2048):
                yield from rows

    def batches(self, sql: str, parameters: object = None) -> Iterator[pa.RecordBatch]:
        """Stream a query's rows as Arrow batches."""
        self._prepare(sql)
        with self.database.cursor() as cursor:
            yield from cursor.sql(sql, params=parameters).to_arrow_reader(_ROWS_IN_A_BATCH)

    def count(self, rows: str) -> int:
        """Count the rows of `FROM rows`, such as `pages WHERE listed`."""
        [(count,)] = self.rows(f"SELECT count(*) FROM {rows}")
        return int(count)

    def columns(self, sql: str, parameters: object = None) -> list[str]:
        self._prepare(sql)
        return self.database.sql(sql, params=parameters).columns

    def _prepare(self, sql: str) -> None:
        """Store the rows that are waiting, and make the derived tables that `sql` names, with those that they name."""
        with self._lock:
            for table in list(self._waiting):
                self._store_waiting(table)
        for name in re.findall(r"\w+", sql.lower()):
            if name in self._not_yet_derived:
                self.execute(self._not_yet_derived.pop(name))

    def _store_waiting(self, table: str) -> None:
        """Insert a table's recorded rows. The caller holds the lock."""
        rows = self._waiting.pop(table)
        with self.database.cursor() as cursor:
            schema = cursor.table(table).limit(0).to_arrow_table().schema
        unknown = set().union(*rows).difference(schema.names)
        assert not unknown, f"{table} has no column {unknown}"
        columns = [_column([row.get(field.name) for row in rows], field) for field in schema]
        self.insert(table, pa.table(columns, schema=schema))

    def _add_function(self, name: str, function: Callable[[str], object], returns: str) -> None:
        """Let SQL call a Python function of one text. NULL gives NULL."""

        def call(text: str | None) -> object:
            return None if text is None else function(text)

        # With `side_effects`, DuckDB does not move a call from a few distinct values down to every row.
        create: Any = self.database.create_function
        create(name, call, ["VARCHAR"], returns, null_handling="special", side_effects=True)


@contextmanager
def open_facts(scratch: Scratch, now: datetime, staging: bool = False, excluded: str | None = None) -> Iterator[Facts]:
    """Open an empty database of facts. The arguments after `scratch` are the row of the table `audit`."""
    with scratch.database() as database:
        yield Facts(database, now, staging, excluded)


@cache
def _schema() -> tuple[str, dict[str, str]]:
    """Read `schema.sql`: the statements to run at once, and each derived table's statement by its name."""
    text = re.sub("--.*", "", files(__package__).joinpath("schema.sql").read_text("utf-8"))
    constants = {
        "MAX_REDIRECTS": MAX_REDIRECTS,
        "MIN_TEXT_LENGTH": MIN_TEXT_LENGTH,
        "PLAIN_DATE": literal(PLAIN_DATE),
        "USERINFO": literal(USERINFO),
    }
    recorded = []
    derived = {}
    for statement in text.split(";"):
        sql = Template(statement).safe_substitute(constants)
        name = _DERIVED_NAME.search(sql)
        if name:
            derived[name[1]] = sql
        else:
            recorded.append(sql)
    return ";".join(recorded), derived


def _column(values: list[object], field: pa.Field) -> pa.Array:
    if field.type == pa.string():
        values = [valid_text(value) if isinstance(value, str) and not value.isascii() else value for value in values]
    return pa.array(values, field.type)


def _earliest_seconds(text: str) -> float | None:
    moment = earliest_moment(text)
    return moment.timestamp() if moment else None


def _hreflang_code_fault(code: str) -> str | None:
    return None if code.lower() == X_DEFAULT else code_fault(code)
