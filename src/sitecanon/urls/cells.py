"""A row's values. Every value is read through its text, so that all sources and both evaluators agree."""

import json
import re
from collections.abc import Mapping
from datetime import date
from decimal import Decimal

from sitecanon.urls.encoding import trim

Row = Mapping[str, object]

MAX_ID = 2**53 - 1
TRUE_WORDS = ("1", "true", "yes", "t", "1.0", "\x01")
FALSE_WORDS = ("", "0", "false", "no", "f", "0.0", "\x00")

# A spreadsheet writes the integer 12 as 12.0.
_INTEGER = re.compile(r"(-?)0*([0-9]{1,18})(?:\.0*)?")
_NUMBER = re.compile(r"-?[0-9]{1,30}(?:\.[0-9]{1,30})?")


class CellError(ValueError):
    """A value that cannot be understood. The message continues `column "x" holds "y", which ...`."""

    def __init__(self, column: str, text: str, complaint: str) -> None:
        super().__init__(f'column "{column}" holds {json.dumps(text[:80], ensure_ascii=False)}, which {complaint}')
        self.column = column
        self.text = text


def cell(value: object) -> str:
    """Convert a value to its text. NULL is empty, a boolean is 1 or 0, and lists and mappings are JSON."""
    if type(value) is str:
        return value
    if isinstance(value, int):
        return f"{value:d}"
    if value is None or value != value:  # NaN and NaT are a data frame's NULL.
        return ""
    if isinstance(value, float | Decimal):
        return str(int(value)) if -1e18 < value < 1e18 and value == int(value) else str(value)
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value).decode(errors="replace")
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=cell)
    return str(value)


def read_flag(text: str, column: str) -> bool:
    """Read a cell as a boolean. An empty one is false. Raises CellError for a word that is neither true nor false."""
    word = trim(text).lower()
    if word in FALSE_WORDS:
        return False
    if word in TRUE_WORDS:
        return True
    raise CellError(column, text, "is not a flag. Use 1, true, yes or t, or 0, false, no or f.")


def read_integer(text: str) -> int | None:
    """Read a whole number of up to 18 digits. Return None for any other text."""
    if text.isdigit() and text.isascii() and len(text) < 19:
        return int(text)
    match = _INTEGER.fullmatch(trim(text))
    return int(match[1] + match[2]) if match else None


def read_total(text: str, column: str) -> int:
    """Read the number of items in a list. NULL and a negative count mean 0. Raises CellError for other text."""
    total = read_integer(text)
    if total is None and trim(text):
        raise CellError(column, text, "is not a whole number. Make the source give a count.")
    return total if total and total > 0 else 0


def read_list(text: str, column: str) -> list[str]:
    """Read a JSON array as the texts of its members. NULL is an empty array. Raises CellError for other text."""
    try:
        members = json.loads(trim(text) or "[]")
    except (ValueError, RecursionError):
        members = text
    if not isinstance(members, list | None):
        raise CellError(column, text, 'is not a JSON array such as ["a", "b"]. Fix it, or take it out of `lists`.')
    return [cell(member) for member in members or ()]


def order_key(text: str) -> tuple[float | None, str]:
    """Make the sort key of an `order` value: a number and a text.

    The number is None where the value is not one. The text is empty where a float can tell the value from its
    neighbours.
    """
    text = trim(text)
    if not _NUMBER.fullmatch(text):
        return None, text
    number = float(text)
    return number, text if abs(number) > MAX_ID else ""
