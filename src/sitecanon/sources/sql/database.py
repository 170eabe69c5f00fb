"""What the three databases have in common, and where each has its own say."""

import re
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self

from sitecanon.errors import SourceError
from sitecanon.sources.sql.url import DatabaseUrl

if TYPE_CHECKING:
    import pyarrow as pa

BATCH_ROWS = 61_440
MARK = "\0"
"""The mark for a parameter. The drivers' own marks, `?` and `%s`, may be part of the user's SQL."""

CAPITAL = "[A-Z\u00c0-\u058f\u10a0-\u13ff\u1c80-\u2cff\ua640-\ua7ff\uff21-\uff3a\U00010400-\U0001e9ff]"
"""Every character that lower-casing changes, in ranges wide enough to be few. Chinese and Japanese are outside."""

WhereClause = tuple[str, Sequence[object]]

_TOKEN = re.compile(r"""--[^\n]*|/\*.*?\*/|;|('[^']*'|"[^"]*"|`[^`]*`|\S)""", re.DOTALL)


class Kind(Enum):
    """A column's type, as far as it decides how the column is read and compared."""

    TEXT = auto()
    INTEGER = auto()
    DECIMAL = auto()
    BOOLEAN = auto()
    TIME = auto()
    INSTANT = auto()
    """A time that is stored in UTC, and shown without its zone."""
    UUID = auto()
    BYTES = auto()
    ARRAY = auto()
    OTHER = auto()


_TIME = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?: [0-9:.]{8,15}(?:[+-](?:0[0-9]|1[0-5])(?::[0-5][0-9])?)?)?")
_LITERALS = {
    Kind.INTEGER: re.compile(r"-?[0-9]{1,20}"),
    Kind.DECIMAL: re.compile(r"-?[0-9]{1,30}(?:\.[0-9]{1,30})?"),
    Kind.TIME: _TIME,
    Kind.INSTANT: _TIME,
    Kind.UUID: re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"),
}


@dataclass(frozen=True)
class Field:
    """A column of a source's query."""

    sql: str
    kind: Kind

    def can_hold(self, text: str) -> bool:
        """Tell whether a server can compare the column with `text`.

        Where it cannot, PostgreSQL would raise and MySQL would guess.
        """
        if self.kind in _LITERALS and not _LITERALS[self.kind].fullmatch(text):
            return False
        if self.kind in (Kind.TIME, Kind.INSTANT):
            try:
                datetime.fromisoformat(text)
            except ValueError:
                return False
        return True


@dataclass(frozen=True)
class IrregularHints:
    """Patterns for a text that may be irregular: stored in a spelling that a look-up by its key would not ask for.

    They match its first character, its last, or any part, in the syntax that GLOB and regular expressions share.
    """

    first: str
    last: str
    anywhere: tuple[str, ...] = ()
    capitals: bool = False

    @property
    def regex(self) -> str:
        alternatives = [f"^{self.first}", f"{self.last}$", *self.anywhere]
        if self.capitals:
            alternatives.append(CAPITAL)
        return "|".join(alternatives)


class Connection(Protocol):
    def fields(self, sql: str) -> list[tuple[str, Any]]:
        """List the name and the driver's type code of each column that `sql` selects."""

    def rows(self, sql: str, parameters: Sequence[object] = ()) -> Iterator[tuple[Any, ...]]:
        """Stream the rows of a query. Only `close` may follow a result that was not read to its end."""

    def close(self) -> None: ...


class BulkConnection(Connection, Protocol):
    def batches(self, sql: str) -> Iterator["pa.RecordBatch"]:
        """Stream the rows of a query in batches, whose columns are of any integer, string or binary type."""


@dataclass(frozen=True)
class Database(ABC):
    url: DatabaseUrl
    zone: str | None
    """The session's time zone, or None for the server's own."""

    extra: ClassVar[str]
    drivers: ClassVar[tuple[str, ...]] = ()
    """The modules that `extra` installs."""
    quote: ClassVar[str] = '"'

    @abstractmethod
    def connect(self, seconds: float) -> Connection:
        """Open a connection for look-ups.

        It is read-only, each query sees the newest rows, and none waits longer than `seconds`.
        """

    @abstractmethod
    def snapshot(self, seconds: float) -> BulkConnection:
        """Open a connection for a build.

        It is read-only, every query sees the same rows, and a server gives up soon after `seconds`.
        """

    @abstractmethod
    def kinds(self, connection: Connection, query: str, columns: dict[str, Any]) -> list[Kind]:
        """Find the kind of each of `columns`, which maps a column's SQL to its type code."""

    @abstractmethod
    def text(self, field: Field) -> str:
        """Write the SQL for a field's value, in a form that `cell` reads alike from either kind of connection."""

    @abstractmethod
    def where_maybe_irregular(self, field: Field, hints: IrregularHints) -> WhereClause:
        """Write an SQL condition that is true of at least the field's values that match one of `hints`."""

    def checked(self) -> Self:
        """Return this database with its URL's options in the driver's own terms. Raise ValueError for a bad one."""
        return self

    def comparable(self, field: Field) -> str:
        """Write the SQL for a field's value in a form that `among` finds again."""
        return self.text(field)

    def among(self, field: Field, values: Sequence[Any]) -> WhereClause:
        """Write a condition that a field holds one of `values`.

        The bare column is compared wherever its type allows, so that an index serves.
        """
        possible = [value for value in values if not isinstance(value, str) or field.can_hold(value)]
        if field.kind is Kind.INTEGER:
            return one_of(field.sql, [int(value) for value in possible])
        if field.kind in (Kind.BOOLEAN, Kind.ARRAY, Kind.OTHER):
            return one_of(self.text(field), possible)
        return one_of(field.sql, possible)

    def fetch_all(self, connection: Connection, sql: str, parameters: Sequence[object]) -> list[tuple[Any, ...]]:
        """Fetch the rows of a look-up, which need not be streamed."""
        return list(connection.rows(sql, parameters))

    def is_charset_fault(self, error: Exception) -> bool:
        """Tell whether `error` says that a parameter had a character that the column's character set lacks."""
        return False

    def stamp(self) -> Hashable:
        """Take a stamp that stays equal while the data does. Return None where there is no cheap way to tell."""
        return None

    def describe(self, connection: Connection, query: str) -> dict[str, Field]:
        """Find the columns of `query`, by name, without reading a row."""
        columns = connection.fields(f"SELECT * FROM {query} LIMIT 0")
        names = [name for name, _ in columns]
        quote = self.quote
        quoted = {name: f"source.{quote}{name.replace(quote, quote * 2)}{quote}" for name in names}
        # A name that a join gives twice cannot be asked about. That is a fault only if the rules use it.
        unique = {quoted[name]: code for name, code in columns if names.count(name) == 1}
        kinds = dict(zip(unique, self.kinds(connection, query, unique), strict=True))
        return {name: Field(sql, kinds.get(sql, Kind.OTHER)) for name, sql in quoted.items()}

    def select(self, query: str, fields: Sequence[Field]) -> str:
        """Write the SELECT for `fields`. With none, it has one empty column, so that the rows can still be counted."""
        columns = ", ".join(map(self.text, fields)) or "''"
        return f"SELECT {columns} FROM {query}"

    def fault(self, place: str, error: BaseException | str) -> SourceError:
        """Turn a driver's error into a SourceError that has a fix and no password."""
        message = str(error)
        if isinstance(error, Exception) and len(error.args) == 2 and isinstance(error.args[0], int):
            message = str(error.args[1])  # The first argument is the error's number.
        message = self.url.without_secrets(message or type(error).__name__)
        reason = " ".join(message.split())[:400].rstrip(".")
        fix = self.fix_for(reason) or "Check the database and the source's `sql`."
        return SourceError(f"{place}: cannot read {self.url}: {reason}. {fix}")

    def fix_for(self, reason: str) -> str | None:
        """Explain the cause and the fix of an error, where the driver's own words would mislead."""
        return None


def one_of(sql: str, values: Sequence[object]) -> WhereClause:
    """Write a condition that `sql` is one of `values`."""
    if not values:
        return "1 = 0", values
    marks = ", ".join(MARK * len(values))
    return f"{sql} IN ({marks})", values


def percent_style(sql: str) -> str:
    """Write the parameter marks as `%s`, and escape every other percent sign."""
    return sql.replace("%", "%%").replace(MARK, "%s")


def subquery(sql: str) -> str:
    """Wrap the user's SELECT as a table named `source`, without the `;` that may end it."""
    tokens = list(_TOKEN.finditer(sql))
    end = max((token.end() for token in tokens if token[1]), default=0)
    if any(token[0] == ";" and token.start() >= end for token in tokens):
        sql = sql[:end]
    return f"(\n{sql}\n) AS source"
