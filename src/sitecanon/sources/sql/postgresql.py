"""PostgreSQL 13 and later."""

import math
import time
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from typing import Any, Self
from urllib.parse import quote, urlencode

from sitecanon.quoting import literal
from sitecanon.sources.sql import tls
from sitecanon.sources.sql.database import (
    MARK,
    BulkConnection,
    Connection,
    Database,
    Field,
    IrregularHints,
    Kind,
    WhereClause,
    percent_style,
)

_KINDS = {
    **dict.fromkeys(("text", "character varying", "character", "name", "citext"), Kind.TEXT),
    **dict.fromkeys(("smallint", "integer", "bigint"), Kind.INTEGER),
    **dict.fromkeys(("numeric", "real", "double precision"), Kind.DECIMAL),
    **dict.fromkeys(("date", "timestamp without time zone", "timestamp with time zone"), Kind.TIME),
    "boolean": Kind.BOOLEAN,
    "uuid": Kind.UUID,
    "bytea": Kind.BYTES,
}
_TEXT_TEMPLATES = {
    Kind.INTEGER: "{}",
    Kind.BYTES: "{}",
    Kind.BOOLEAN: "{}::int",
    Kind.DECIMAL: "trim_scale({}::text::numeric)::text",
    Kind.ARRAY: "to_json({})::text",
}
_BATCH_BYTES = 8 << 20
_FETCH_ROWS = 10_000
_MAX_TIMEOUT_MS = 2**31 - 1
_GRACE_SECONDS = 0.5
_UNTRANSLATABLE_CHARACTER = "22P05"
# What Prisma, JDBC and asyncpg call the search path. It is a setting of each transaction.
_SCHEMA = "schema"
_OPTION_NAMES = {"currentSchema": _SCHEMA, "search_path": _SCHEMA}


class PostgreSQL(Database):
    extra = "postgresql"
    drivers = ("adbc_driver_postgresql", "psycopg")

    def checked(self) -> Self:
        from psycopg import ProgrammingError, conninfo, pq

        renamed = [(_OPTION_NAMES.get(name, name), value) for name, value in self.url.options]
        url = replace(self.url, options=tuple(tls.libpq_options(renamed).items()))
        libpq_names = [option.keyword.decode() for option in pq.Conninfo.get_defaults()]
        url.check_names([_SCHEMA, *libpq_names])
        database = replace(self, url=url)
        try:
            conninfo.conninfo_to_dict(database._libpq_uri(1))
        except (ProgrammingError, UnicodeError):  # libpq's message quotes the URL.
            raise ValueError("PostgreSQL's client cannot read it. Percent-encode its special characters.") from None
        return database

    def fix_for(self, reason: str) -> str | None:
        if "conflict with recovery" in reason:
            return (
                "The standby ended the query to apply changes from the primary. Set hot_standby_feedback = on there,"
                " raise max_standby_streaming_delay, or read from the primary."
            )
        if "certificate" in reason:
            return (
                "Name the server's authority with sslrootcert=FILE, and use the host that its certificate names."
                " To encrypt unverified, write only sslmode=require."
            )
        return None

    def connect(self, seconds: float) -> Connection:
        # The server gives up first. A query that waits for a lock would otherwise outlive its place in the pool.
        begin = f"BEGIN READ ONLY; {self._settings_sql(seconds)}"
        return _Connection(self._libpq_uri(seconds), begin, seconds + _GRACE_SECONDS)

    def snapshot(self, seconds: float) -> BulkConnection:
        import adbc_driver_postgresql as driver

        from sitecanon.sources.sql.adbc import ArrowConnection

        options = {driver.StatementOptions.BATCH_SIZE_HINT_BYTES.value: str(_BATCH_BYTES)}
        connection = ArrowConnection(driver.connect(self._libpq_uri(seconds)), options)
        connection.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
        connection.execute(self._settings_sql(seconds + _GRACE_SECONDS))
        # From version 14 on, the server can notice in the middle of a query that its client has gone.
        connection.execute(
            "SELECT set_config(name, '500', true) FROM pg_settings"
            " WHERE name = 'client_connection_check_interval' AND version() ILIKE '%linux%'"
        )
        return connection

    def kinds(self, connection: Connection, query: str, columns: dict[str, Any]) -> list[Kind]:
        # coalesce turns a domain into its base type.
        types = "".join(f", pg_typeof(coalesce({column}, NULL))::text" for column in columns)
        empty = f"(SELECT * FROM {query} LIMIT 0) AS source"
        [(_, *names)] = connection.rows(f"SELECT 1{types} FROM (SELECT 1) AS one LEFT JOIN {empty} ON true")
        return [Kind.ARRAY if name.endswith("[]") else _KINDS.get(name, Kind.OTHER) for name in names]

    def text(self, field: Field) -> str:
        return _TEXT_TEMPLATES.get(field.kind, "{}::text").format(field.sql)

    def among(self, field: Field, values: Sequence[Any]) -> WhereClause:
        if field.kind is Kind.BYTES:
            values = [value.encode() if isinstance(value, str) else value for value in values]
        elif field.kind is Kind.BOOLEAN:
            return super().among(Field(self.text(field), Kind.INTEGER), values)
        return super().among(field, values)

    def where_maybe_irregular(self, field: Field, hints: IrregularHints) -> WhereClause:
        if field.kind is Kind.BYTES:
            return "true", ()
        # Escapes keep the pattern within any database's encoding.
        pattern = "".join(character if character.isascii() else f"\\U{ord(character):08x}" for character in hints.regex)
        return f'({self.text(field)})::text COLLATE "C" ~ {MARK}', [pattern]

    def fetch_all(self, connection: Connection, sql: str, parameters: Sequence[object]) -> list[tuple[Any, ...]]:
        assert isinstance(connection, _Connection)
        return connection.fetch_all(sql, parameters)

    def is_charset_fault(self, error: Exception) -> bool:
        return getattr(error, "sqlstate", None) == _UNTRANSLATABLE_CHARACTER

    def _libpq_uri(self, seconds: float) -> str:
        """Build the URI to connect with, password included. Connecting may take `seconds`, and at most 30."""
        url = self.url
        login = ":".join(quote(part, safe="") for part in (url.user, url.password)).removesuffix(":")
        defaults = {"connect_timeout": min(math.ceil(seconds), 30), "fallback_application_name": "sitecanon"}
        from_url = {name: value for name, value in url.options if name != _SCHEMA}
        options = urlencode({**defaults, **from_url, "client_encoding": "UTF8"}, quote_via=quote)
        authority = f"{login}@{url.host}" if login else url.host
        return f"postgresql://{authority}/{url.name}?{options}"

    def _settings_sql(self, seconds: float) -> str:
        """Write the statement that applies our settings to the current transaction.

        They must not outlast it, because a pooler such as PgBouncer passes the session on to others.
        """
        limit = min(math.ceil(seconds * 1000), _MAX_TIMEOUT_MS)
        settings = {
            "statement_timeout": limit,
            "idle_in_transaction_session_timeout": limit,
            "TimeZone": self.zone or "UTC",
            "DateStyle": "ISO",
            "cursor_tuple_fraction": "1",
            # Compiling a query of many subqueries takes longer than running it.
            "jit": "off",
        }
        schemas = dict(self.url.options).get(_SCHEMA)
        if schemas:
            settings["search_path"] = ", ".join('"{}"'.format(name.replace('"', '""')) for name in schemas.split(","))
        calls = (f"set_config('{name}', {literal(str(value))}, true)" for name, value in settings.items())
        return f"SELECT {', '.join(calls)}"


class _Connection:
    def __init__(self, uri: str, begin: str, seconds: float) -> None:
        """Connect to `uri`. Each query will start with the SQL `begin`, and wait at most `seconds` for the server."""
        import psycopg

        class TimedConnection(psycopg.Connection[tuple[Any, ...]]):
            def wait(self, gen: Any, *args: Any, **kwargs: Any) -> Any:
                return super().wait(_with_deadline(seconds, gen), *args, **kwargs)

        self._begin = begin
        # Binding in the client lets one message carry the settings and the query.
        self._connection = TimedConnection.connect(uri, autocommit=True, cursor_factory=psycopg.ClientCursor)

    def fields(self, sql: str) -> list[tuple[str, Any]]:
        cursor = self._connection.execute(f"{self._begin}; {sql}; ROLLBACK").set_result(-2)
        return [(column.name, column.type_code) for column in cursor.description or ()]

    def rows(self, sql: str, parameters: Sequence[object] = ()) -> Iterator[tuple[Any, ...]]:
        fetch = f"FETCH {_FETCH_ROWS} FROM found"
        start = percent_style(f"{self._begin}; DECLARE found NO SCROLL CURSOR FOR {sql}; {fetch}")
        rows = self._connection.execute(start, parameters).set_result(-1).fetchall()
        while len(rows) == _FETCH_ROWS:
            yield from rows
            rows = self._connection.execute(fetch).fetchall()
        self._connection.execute("ROLLBACK")
        yield from rows

    def fetch_all(self, sql: str, parameters: Sequence[object]) -> list[tuple[Any, ...]]:
        """Fetch all of a query's rows with no cursor, which takes one round trip in place of two."""
        message = percent_style(f"{self._begin}; {sql}; ROLLBACK")
        return self._connection.execute(message, parameters).set_result(-2).fetchall()

    def close(self) -> None:
        self._connection.close()


def _with_deadline(seconds: float, steps: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
    """Run psycopg's `steps`, and raise TimeoutError once `seconds` have passed.

    psycopg would wait for ever on a server that has gone silent, but it resumes `steps` ten times a second.
    """
    deadline = time.monotonic() + seconds
    try:
        awaited = next(steps)
        while time.monotonic() < deadline:
            awaited = steps.send((yield awaited))
    except StopIteration as done:
        return done.value
    raise TimeoutError
