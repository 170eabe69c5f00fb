"""Asking a database what it holds."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from pathlib import Path

from sitecanon.errors import RuleError, SourceError
from sitecanon.rules.compiler import compile_rules
from sitecanon.rules.schema.document import Document
from sitecanon.rules.validation import validate
from sitecanon.sources.sql.database import Connection, Database
from sitecanon.sources.sql.drivers import database_of
from sitecanon.sources.sql.mysql import MySQL
from sitecanon.sources.sql.postgresql import PostgreSQL
from sitecanon.sources.sql.sqlite import SQLite
from sitecanon.urls.cells import cell

_TIMEOUT_SECONDS = 60

# Patterns for declared types. An opaque value has no text for a URL, and some cannot even be compared.
_INTEGER = r"(unsigned )?(tiny|small|medium|big ?)?int(eger|\d)?\b.*"
_OPAQUE = r"jsonb?|xml|bytea|(medium|long)blob|tsvector|geo\w+|vector|.*\[\]"

# Without virtual tables, and the tables in which SQLite's full-text and R*Tree modules keep their data.
_SQLITE_TABLES = """
    WITH virtual AS (SELECT name FROM sqlite_master WHERE sql LIKE 'CREATE VIRTUAL%'),
    suffixes(suffix) AS (VALUES (''), ('_config'), ('_content'), ('_data'), ('_docsize'), ('_idx'), ('_segdir'),
                                ('_segments'), ('_stat'), ('_node'), ('_parent'), ('_rowid'))
    SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'
    EXCEPT SELECT name || suffix FROM virtual, suffixes ORDER BY 1"""

# Each gives: schema (empty for the default one), table, column, type, and whether it is part of the primary key.
_COLUMNS: dict[type[Database], str] = {
    SQLite: "SELECT '', ?1, name, type, pk > 0 FROM pragma_table_xinfo(?1) ORDER BY cid",
    PostgreSQL: """
        SELECT CASE WHEN pg_table_is_visible(t.oid) THEN '' ELSE n.nspname::text END, t.relname::text, c.attname::text,
               format_type(c.atttypid, NULL), coalesce(c.attnum = ANY (k.conkey), false)
        FROM pg_class t JOIN pg_namespace n ON n.oid = t.relnamespace JOIN pg_attribute c ON c.attrelid = t.oid
        LEFT JOIN pg_constraint k ON k.conrelid = t.oid AND k.contype = 'p'
        WHERE t.relkind IN ('r', 'p', 'v', 'm') AND t.relispopulated AND NOT t.relispartition
          AND c.attnum > 0 AND NOT c.attisdropped
          AND t.oid NOT IN (SELECT objid FROM pg_depend WHERE deptype = 'e' AND classid = 'pg_class'::regclass)
          AND n.nspname !~ '^(pg_|information_schema$)'
          AND has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(t.oid, 'SELECT')
        ORDER BY 1, 2, c.attnum""",
    MySQL: """
        SELECT '', table_name, column_name, data_type, column_key = 'PRI' FROM information_schema.columns
        WHERE table_schema = DATABASE() ORDER BY CAST(table_name AS BINARY), ordinal_position""",
}


@dataclass(frozen=True, eq=False)
class DatabaseTable:
    schema: str
    name: str
    types: dict[str, str]
    """Each column's declared type, in lower case."""
    key: tuple[str, ...]

    @cached_property
    def columns(self) -> list[str]:
        """The columns that could be part of a URL or a condition."""
        return [column for column, declared in self.types.items() if not re.fullmatch(_OPAQUE, declared)]

    @property
    def single_key(self) -> str | None:
        """The one column that identifies a row: the primary key or, without any, the column `id`."""
        key = self.key or [column for column in self.columns if column.lower() == "id"]
        return key[0] if len(key) == 1 and key[0] in self.columns else None

    @cached_property
    def _integers(self) -> set[str]:
        return {column for column, declared in self.types.items() if re.fullmatch(_INTEGER, declared)}

    def is_integer(self, column: str) -> bool:
        return column in self._integers


@dataclass(frozen=True)
class Catalogue:
    database: Database
    connection: Connection
    option: str
    """The command-line option that named the database, for messages."""
    given_url: str

    @property
    def url(self) -> str | None:
        """The URL to write into the rule file, or None where it holds a password."""
        parsed = self.database.url
        has_password = parsed.password or any("pass" in key.lower() for key, _ in parsed.options)
        return None if has_password else self.given_url

    @property
    def notes(self) -> list[str]:
        if self.url:
            return []
        return ["The password is not written down. Set DATABASE_URL to the URL that you gave before you build."]

    def query_rows(self, sql: str, parameters: Sequence[object] = ()) -> list[list[str]]:
        """Run a query, and return its rows as text."""
        with _reporting_driver_errors(self.database, self.option):
            return [list(map(cell, row)) for row in self.connection.rows(sql, parameters)]

    def tables(self) -> list[DatabaseTable]:
        """List the tables and views that can be read, each with its columns' types and its primary key."""
        tables = []
        for (schema, name), rows in groupby(self._query_columns(), lambda row: row[:2]):
            columns = [row[2:] for row in rows]
            types = {column: kind.lower() for column, kind, _ in columns}
            key = tuple(column for column, _, is_key in columns if is_key == "1")
            tables.append(DatabaseTable(schema, name, types, key))
        return tables

    def _query_columns(self) -> Iterator[list[str]]:
        """Yield a row for every column of every table, in the form that `_COLUMNS` describes."""
        query = _COLUMNS[type(self.database)]
        if not isinstance(self.database, SQLite):
            yield from self.query_rows(query)
            return
        for (table,) in self.query_rows(_SQLITE_TABLES):
            with suppress(SourceError):  # SQLite keeps a view whose table is gone, and fails when asked about it.
                yield from self.query_rows(query, [table])

    def quoted(self, *names: str) -> str:
        """Quote names as one dotted SQL identifier, leaving out empty ones."""
        quote = self.database.quote
        return ".".join(quote + name.replace(quote, quote * 2) + quote for name in names if name)


@contextmanager
def open_catalogue(url: str, option: str, folder: Path) -> Iterator[Catalogue]:
    """Connect to the database at `url`. A bare path is an SQLite file.

    `option` is the command-line option that gave `url`, for messages.
    """
    if re.fullmatch(r"[\w./-]+", url) or ("://" not in url and (folder / url).is_file()):
        url = f"sqlite:///{url}"
    database = _database(url, option, folder)
    with _reporting_driver_errors(database, option):
        connection = database.connect(_TIMEOUT_SECONDS)
    with closing(connection):
        yield Catalogue(database, connection, option, url)


def _database(url: str, option: str, folder: Path) -> Database:
    """Choose the database that a rule file with this URL would read."""
    if not url.strip():
        raise RuleError(f"{option}: the URL is empty. If it comes from a variable, set that first.")
    probe = {"routes": {"home": {"paths": ["/"]}}, "sources": {"probe": {"sql": "SELECT 1"}}}
    document = validate(Document, {"version": 1, "database": {"url": url}, **probe})
    rules = compile_rules(document, option, folder)
    try:
        database = database_of(rules, "probe", ())
    except RuleError as error:
        raise RuleError(str(error).replace(": database.url", "", 1)) from None
    assert database
    return database


@contextmanager
def _reporting_driver_errors(database: Database, option: str) -> Iterator[None]:
    """Turn any exception into a SourceError that names `option`, and holds no password."""
    try:
        yield
    except Exception as error:  # The drivers' exceptions share no base.
        message = database.url.without_secrets(str(error) or type(error).__name__)
        reason = " ".join(message.split()).rstrip(".")
        raise SourceError(f"{option}: cannot read {database.url}: {reason}. Check the URL.") from None
