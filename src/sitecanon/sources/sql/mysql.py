"""MySQL 8 and MariaDB."""

import math
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import unquote, urlsplit

from sitecanon.sources.sql import tls
from sitecanon.sources.sql.database import (
    BATCH_ROWS,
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
from sitecanon.urls.cells import cell

if TYPE_CHECKING:
    import pyarrow as pa

_OPTIONS = ("unix_socket", *tls.MYSQL_OPTIONS, "charset")
"""What a URL may set. `charset` has no effect, because the server converts every column to utf8mb4."""

# The protocol's column types.
_DECIMALS = (0, 4, 5, 246)
_KINDS = {
    **dict.fromkeys(_DECIMALS, Kind.DECIMAL),
    **dict.fromkeys((1, 2, 3, 8, 9, 13), Kind.INTEGER),
    **dict.fromkeys((10, 12, 14), Kind.TIME),
    7: Kind.INSTANT,
    245: Kind.ARRAY,
}
# "Illegal mix of collations" for two, three and more operands, and MySQL 8's "Conversion impossible".
_CHARSET_FAULTS = (1267, 1270, 1271, 3988)
_MAX_TIMEOUT_SECONDS = 4_000_000
_OFFSET = re.compile(r"[+-][0-9]{2}:[0-9]{2}\Z")


class MySQL(Database):
    extra = "mysql"
    drivers = ("pymysql",)
    quote = "`"

    def checked(self) -> Self:
        options = tuple((name.lower().replace("-", "_"), value) for name, value in self.url.options)
        url = replace(self.url, options=options)
        url.check_names(_OPTIONS)
        tls.mysql_mode(options)
        return replace(self, url=url)

    def fix_for(self, reason: str) -> str | None:
        if "CERTIFICATE_VERIFY_FAILED" in reason:
            return "Name the server's authority with ssl_ca=FILE. To encrypt unverified, write only ssl-mode=REQUIRED."
        return None

    def connect(self, seconds: float) -> "_Connection":
        return _Connection(self, min(seconds, _MAX_TIMEOUT_SECONDS))

    def snapshot(self, seconds: float) -> BulkConnection:
        connection = self.connect(seconds + 1)
        connection.execute("START TRANSACTION WITH CONSISTENT SNAPSHOT")
        return connection

    def kinds(self, connection: Connection, query: str, columns: dict[str, Any]) -> list[Kind]:
        kinds = [_KINDS.get(code, Kind.TEXT) for code in columns.values()]
        return [Kind.TIME if kind is Kind.INSTANT and self.zone else kind for kind in kinds]

    def text(self, field: Field) -> str:
        if field.kind is Kind.INSTANT:
            return _with_offset_sql(field.sql)
        return f"CAST({field.sql} AS CHAR)" if field.kind is Kind.ARRAY else field.sql

    def among(self, field: Field, values: Sequence[Any]) -> WhereClause:
        if field.kind is Kind.INSTANT:  # The session reads a time without an offset in its own zone.
            values = [_OFFSET.sub("", value) for value in values]
        condition, parameters = super().among(field, values)
        # MariaDB 10.11 finds nothing once it has pushed a condition down onto JSON_ARRAYAGG. RAND() prevents that.
        if field.kind is Kind.ARRAY:
            condition = f"{condition} OR RAND() < 0"
        return condition, parameters

    def where_maybe_irregular(self, field: Field, hints: IrregularHints) -> WhereClause:
        return f"CONVERT({field.sql} USING utf8mb4) COLLATE utf8mb4_bin REGEXP {MARK}", [hints.regex]

    def is_charset_fault(self, error: Exception) -> bool:
        return bool(error.args) and error.args[0] in _CHARSET_FAULTS


def _with_offset_sql(column: str) -> str:
    """Write the SQL for a TIMESTAMP as the session shows it, followed by the session's offset from UTC at that time.

    Setting the session to UTC would be simpler, but would change what NOW() means in the user's query.
    """
    stored = f"FLOOR(UNIX_TIMESTAMP({column}))"
    seconds = f"(TIMESTAMPDIFF(SECOND, '1970-01-01 00:00:00', {column}) - {stored})"
    offset = f"IF({seconds} < 0, '-', '+'), TIME_FORMAT(SEC_TO_TIME(ABS({seconds})), '%H:%i')"
    return f"IF({stored} > 0, CONCAT({column}, {offset}), CAST({column} AS CHAR))"  # A zero date has no instant.


class _Connection:
    def __init__(self, database: MySQL, seconds: float) -> None:
        """Connect, and set the session read-only, in the database's zone, with a time limit of `seconds`."""
        import pymysql

        url = database.url
        server = urlsplit(f"//{url.host}")
        options = dict(url.options)
        # Integers and times stay the text that the server sent. That is quicker, and a zero date is like any other.
        conversions = pymysql.converters.conversions
        self._connection = pymysql.connect(
            **tls.pymysql_arguments(url.options),
            unix_socket=options.get("unix_socket"),
            charset="utf8mb4",
            host=server.hostname,
            port=server.port or 3306,
            user=url.user or None,
            password=url.password.encode(),
            database=unquote(url.name) or None,
            conv={key: convert for key, convert in conversions.items() if not isinstance(key, int) or key in _DECIMALS},
            autocommit=True,
            connect_timeout=min(seconds, 30),
            read_timeout=seconds,
            write_timeout=seconds,
            cursorclass=pymysql.cursors.SSCursor,
        )
        self._deadline = time.monotonic() + seconds
        self.execute("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        # A server's own values for these would shorten a result without a word.
        self.execute(f"SET sql_select_limit = {2**64 - 1}, group_concat_max_len = {2**24}")
        self._set_time_limit(seconds)
        if database.zone:
            self.execute(f"SET time_zone = {MARK}", [database.zone])

    def execute(self, sql: str, parameters: Sequence[object] = ()) -> Any:
        # A cursor that is collected reads the rest of its result first, so the latest is kept until `close`.
        self._cursor = self._connection.cursor()
        self._cursor.execute(percent_style(sql), tuple(parameters))
        return self._cursor

    def fields(self, sql: str) -> list[tuple[str, Any]]:
        with self.execute(sql) as cursor:
            return [column[:2] for column in cursor.description]

    def rows(self, sql: str, parameters: Sequence[object] = ()) -> Iterator[tuple[Any, ...]]:
        yield from self.execute(sql, parameters).fetchall_unbuffered()

    def batches(self, sql: str) -> Iterator["pa.RecordBatch"]:
        import pyarrow as pa

        self._set_time_limit(self._deadline - time.monotonic())
        rows = self.rows(sql)
        while batch := list(islice(rows, BATCH_ROWS)):
            columns = [pa.array(map(cell, values), pa.string(), size=len(batch)) for values in zip(*batch, strict=True)]
            yield pa.record_batch(columns, names=[str(position) for position in range(len(columns))])

    def close(self) -> None:
        # PyMySQL would otherwise try to read the rest of an unfinished result when it is collected.
        result = self._connection._result
        if result:
            result.unbuffered_active = False
        with suppress(Exception):
            self._connection.close()

    def _set_time_limit(self, seconds: float) -> None:
        """Set the server's time limit to fall just after ours, so a query may run there for up to two more seconds.

        A function that the server interrupts may return as if all were well.
        """
        limit = max(math.ceil(seconds), 0) + 1
        is_mariadb = "mariadb" in self._connection.get_server_info().lower()
        statement = f"max_statement_time = {limit}" if is_mariadb else f"max_execution_time = {limit * 1000}"
        self.execute(f"SET {statement}, net_write_timeout = {limit}")
