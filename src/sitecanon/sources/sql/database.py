"""What the three databases have in common, and where each has its own say."""

import re
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self

from sitecanon.errors import SourceError
from sitecanon.sources.sql.address import Address

if TYPE_CHECKING:
    import pyarrow as pa

BATCH_ROWS = 61_440
MARK = "\0"
"""Stands for a parameter. The drivers' own marks, `?` and `%s`, may be part of the user's SQL."""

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
        """Whether a server can compare the column with `text`. If not, PostgreSQL would raise and MySQL would guess."""
        if self.kind in _LITERALS and not _LITERALS[self.kind].fullmatch(text):
            return False
        try:
            return self.kind not in (Kind.TIME, Kind.INSTANT) or bool(datetime.fromisoformat(text))
        except ValueError:
            return False


@dataclass(frozen=True)
class IrregularSigns:
    """Signs that a text may not be in its usual spelling, in the syntax that GLOB and regular expressions share."""

    first: str
    last: str
    anywhere: tuple[str, ...] = ()
    capitals: bool = False

    @property
    def regex(self) -> str:
        return "|".join((f"^{self.first}", f"{self.last}$", *self.anywhere, *([CAPITAL] if self.capitals else [])))


class Connection(Protocol):
    def fields(self, sql: str) -> list[tuple[str, Any]]:
        """The name and the driver's type code of each column."""

    def rows(self, sql: str, parameters: Sequence[object] = ()) -> Iterator[tuple[Any, ...]]:
        """Streamed. Only `close` may follow a result that was not read to its end."""

    def close(self) -> None: ...


class BulkConnection(Connection, Protocol):
    def batches(self, sql: str) -> Iterator["pa.RecordBatch"]:
        """Columns of any integer, string or binary type."""


@dataclass(frozen=True)
class Database(ABC):
    address: Address
    zone: str | None
    """The session's time zone, or None for the server's own."""

    extra: ClassVar[str]
    drivers: ClassVar[tuple[str, ...]] = ()
    """The modules that `extra` installs."""
    quote: ClassVar[str] = '"'

    @abstractmethod
    def connect(self, seconds: float) -> Connection:
        """For look-ups: read-only, each query sees the newest rows, and none waits longer than `seconds`."""

    @abstractmethod
    def snapshot(self, seconds: float) -> BulkConnection:
        """For builds: read-only, every query sees the same rows, and a server gives up soon after `seconds`."""

    @abstractmethod
    def kinds(self, connection: Connection, query: str, columns: dict[str, Any]) -> list[Kind]:
        """The kind of each of `columns`, which maps a column's SQL to its type code."""

    @abstractmethod
    def text(self, field: Field) -> str:
        """SQL for the value, in a form that `cell` reads alike from either kind of connection."""

    @abstractmethod
    def irregular(self, field: Field, signs: IrregularSigns) -> WhereClause:
        """True of at least the values that show one of `signs`."""

    def checked(self) -> Self:
        """This database, with its URL's options in the driver's own terms. Raises ValueError with the fix."""
        return self

    def comparable(self, field: Field) -> str:
        """SQL for a value that `among` finds again."""
        return self.text(field)

    def among(self, field: Field, values: Sequence[Any]) -> WhereClause:
        """Compares the bare column wherever its type allows, so that an index serves."""
        held = [value for value in values if not isinstance(value, str) or field.can_hold(value)]
        bare = field.kind not in (Kind.BOOLEAN, Kind.ARRAY, Kind.OTHER)
        if field.kind is Kind.INTEGER:
            return one_of(field.sql, [int(value) for value in held])
        return one_of(field.sql, held) if bare else one_of(self.text(field), held)

    def few_rows(self, connection: Connection, sql: str, parameters: Sequence[object]) -> list[tuple[Any, ...]]:
        """The rows of a look-up, which need not be streamed."""
        return list(connection.rows(sql, parameters))

    def is_charset_fault(self, error: Exception) -> bool:
        """Whether a parameter had a character that the column's character set lacks."""
        return False

    def stamp(self) -> Hashable:
        """Stays equal while the data does. None where there is no cheap way to tell."""
        return None

    def describe(self, connection: Connection, query: str) -> dict[str, Field]:
        """The columns of `query`, by name, without reading a row."""
        found = connection.fields(f"SELECT * FROM {query} LIMIT 0")
        quoted = {
            name: f"source.{self.quote}{name.replace(self.quote, self.quote * 2)}{self.quote}" for name, _ in found
        }
        names = [name for name, _ in found]
        # A name that a join gives twice cannot be asked about. That is a fault only if the rules use it.
        single = {quoted[name]: code for name, code in found if names.count(name) == 1}
        kinds = dict(zip(single, self.kinds(connection, query, single), strict=True))
        return {name: Field(sql, kinds.get(sql, Kind.OTHER)) for name, sql in quoted.items()}

    def select(self, query: str, fields: Sequence[Field]) -> str:
        """With no fields, one empty column, so that the rows can still be counted."""
        columns = ", ".join(map(self.text, fields)) or "''"
        return f"SELECT {columns} FROM {query}"

    def fault(self, place: str, error: BaseException | str) -> SourceError:
        numbered = isinstance(error, Exception) and len(error.args) == 2 and isinstance(error.args[0], int)
        said = str(error.args[1] if numbered and isinstance(error, Exception) else error) or type(error).__name__
        reason = " ".join(self.address.without_secrets(said).split())[:400].rstrip(".")
        fix = self.fix_for(reason) or "Check the database and the source's `sql`."
        return SourceError(f"{place}: cannot read {self.address}: {reason}. {fix}")

    def fix_for(self, reason: str) -> str | None:
        """The cause and the fix, where the driver's own words would mislead."""
        return None


def one_of(sql: str, values: Sequence[object]) -> WhereClause:
    return (f"{sql} IN ({', '.join(MARK * len(values))})" if values else "1 = 0"), values


def percent_style(sql: str) -> str:
    return sql.replace("%", "%%").replace(MARK, "%s")


def subquery(sql: str) -> str:
    """The user's SELECT as a table named `source`, without the `;` that may end it."""
    tokens = list(_TOKEN.finditer(sql))
    end = max((token.end() for token in tokens if token[1]), default=0)
    ended = any(token[0] == ";" and token.start() >= end for token in tokens)
    return f"(\n{sql[:end] if ended else sql}\n) AS source"
