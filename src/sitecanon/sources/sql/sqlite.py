"""SQLite, where any column may hold any type."""

import os
import re
import sqlite3
import time
from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path
from typing import Any

from sitecanon.sources.sql.database import (
    BATCH_ROWS,
    CAPITAL,
    MARK,
    BulkConnection,
    Connection,
    Database,
    Field,
    IrregularHints,
    Kind,
    WhereClause,
    one_of,
)
from sitecanon.sources.stamps import file_stamp

_NUMBER = re.compile(r"-?[0-9]{1,18}(\.[0-9]+)?")
_STEPS_BETWEEN_CHECKS = 200_000
_MAX_WAIT_MS = 2**31 - 1


class SQLite(Database):
    def connect(self, seconds: float) -> Connection:
        return _Connection(self._uri(), seconds)

    def snapshot(self, seconds: float) -> BulkConnection:
        """Open the file read-only, and begin the transaction. Raise OSError if it is missing or cut short."""
        import adbc_driver_sqlite

        from sitecanon.sources.sql.adbc import ArrowConnection

        options = {adbc_driver_sqlite.StatementOptions.BATCH_ROWS.value: str(BATCH_ROWS)}
        connection = ArrowConnection(adbc_driver_sqlite.connect(self._uri()), options)
        connection.fields(f"PRAGMA busy_timeout = {min(int(seconds * 1000) + 1000, _MAX_WAIT_MS)}")
        connection.execute("BEGIN")
        # The snapshot starts at the first read.
        connection.fields("SELECT count(*) FROM sqlite_master")
        [(page_size,)] = connection.rows("PRAGMA page_size")
        # SQLite notices missing pages, but fills a last page that was cut short with zeros.
        if Path(self.url.name).stat().st_size % page_size:
            raise OSError("the file is cut short")
        return connection

    def kinds(self, connection: Connection, query: str, columns: dict[str, Any]) -> list[Kind]:
        return [Kind.OTHER] * len(columns)

    def text(self, field: Field) -> str:
        # ADBC guesses a column's type from its first batch, and fails when a later one differs.
        return f"ifnull(CAST({field.sql} AS TEXT), '')"

    def comparable(self, field: Field) -> str:
        return field.sql

    def among(self, field: Field, values: Sequence[Any]) -> WhereClause:
        """Write an SQL condition that a field holds one of `values`, with numeric texts also compared as numbers."""
        # A column without affinity, as any expression is, finds 12 and '12' unequal.
        numbers = []
        for value in values:
            match = _NUMBER.fullmatch(value) if isinstance(value, str) else None
            if match:
                has_fraction = match[1]
                numbers.append(float(value) if has_fraction else int(value))
        return one_of(field.sql, [*values, *numbers])

    def where_maybe_irregular(self, field: Field, hints: IrregularHints) -> WhereClause:
        """Write an SQL condition that is true of blobs, and of at least the texts that match one of `hints`."""
        # Numbers sort before text and text before blobs, so an index passes over all the numbers at once.
        tests = [f"{field.sql} >= x''", f"{field.sql} GLOB {MARK}", f"substr({field.sql}, -1) GLOB {MARK}"]
        patterns = [f"{hints.first}*", hints.last]
        for hint in hints.anywhere:
            tests.append(f"{field.sql} GLOB {MARK}")
            patterns.append(f"*{hint}*")
        if hints.capitals:
            # lower() knows only ASCII, but takes a tenth of the pattern's time.
            tests.append(f"{field.sql} <> lower({field.sql}) COLLATE BINARY")
            tests.append(f"length({field.sql}) < length(CAST({field.sql} AS BLOB)) AND {field.sql} GLOB {MARK}")
            patterns.append(f"*{CAPITAL}*")
        return f"{field.sql} >= '' AND ({' OR '.join(tests)})", patterns

    def stamp(self) -> Hashable:
        return file_stamp(self.url.name), file_stamp(f"{self.url.name}-wal")

    def fix_for(self, reason: str) -> str | None:
        folder = Path(self.url.name).parent
        if re.search("readonly database|unable to open", reason) and not os.access(folder, os.W_OK):
            return (
                f"Even a reader of a database in WAL mode creates files beside it. Let this user write to {folder},"
                " or keep the application running, or use PRAGMA journal_mode = DELETE."
            )
        return None

    def _uri(self) -> str:
        """Build the URI that opens the file read-only. Raise OSError if there is no such file."""
        path = Path(self.url.name)
        if not path.is_file():
            raise OSError("there is no such file")
        return f"{path.as_uri()}?mode=ro"


class _Connection:
    def __init__(self, uri: str, seconds: float) -> None:
        self._seconds = seconds
        wait = min(seconds, _MAX_WAIT_MS // 1000)
        self._connection = sqlite3.connect(uri, uri=True, timeout=wait, isolation_level=None, check_same_thread=False)
        self._connection.text_factory = lambda stored: stored.decode(errors="replace")

    def fields(self, sql: str) -> list[tuple[str, Any]]:
        return [(column[0], None) for column in self._connection.execute(sql).description]

    def rows(self, sql: str, parameters: Sequence[object] = ()) -> Iterator[tuple[Any, ...]]:
        """Stream the rows of a query. Raise TimeoutError once it has run for the connection's `seconds`."""
        deadline = time.monotonic() + self._seconds
        self._connection.set_progress_handler(lambda: time.monotonic() > deadline, _STEPS_BETWEEN_CHECKS)
        try:
            yield from self._connection.execute(sql.replace(MARK, "?"), parameters)
        except sqlite3.OperationalError:
            if time.monotonic() > deadline:
                raise TimeoutError from None
            raise
        self._connection.set_progress_handler(None, 0)

    def close(self) -> None:
        self._connection.close()
