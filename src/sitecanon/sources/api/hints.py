"""Pagination hints: the usual fields and headers by which an API says that it has more rows.

They suggest the paging keys, and expose paging that ended too soon. Their absence proves nothing.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from sitecanon.urls.cells import cell, read_integer

KeyPath = tuple[str, ...]

ID_NAMES = frozenset({"id", "_id", "uid", "uuid", "documentId", "sys", "node", "objectID"})
"""The usual fields that identify a row, or that hold its id."""


class Meaning(Enum):
    MORE = auto()
    NO_MORE = auto()
    LINK = auto()
    CURSOR = auto()
    TOTAL = auto()
    PAGES = auto()
    PAGE = auto()
    OFFSET = auto()


# Each pattern is for a name's letters, in lower case.
_FLAG = re.compile("has(more|next|nextpage)")
_NEXT = re.compile("(odata)?next(page)?(link|url|cursor|token)?|endcursor")
_NUMBERS = {
    Meaning.TOTAL: re.compile("(x|xwp)?total(count|items|results|entries|elements|docs|records)?|(odata)?count|nbhits"),
    Meaning.PAGES: re.compile("(x|xwp)?totalpages|nbpages|pagecount|lastpage"),
    Meaning.PAGE: re.compile("(current)?page"),
    Meaning.OFFSET: re.compile("offset|skip"),
}
_ABOUT_THE_LIST = re.compile("meta|pagination|paging|page|pageinfo|links|next|responsemetadata")
_MAX_DEPTH = 8


@dataclass(frozen=True)
class Hint:
    meaning: Meaning
    name: str
    """The field's dotted path, or the header's name."""
    number: int = 0
    in_header: bool = False


def hints_in(body: Any, rows: KeyPath, headers: Mapping[str, str]) -> Iterator[Hint]:
    """Find the hints in a response. `rows` is the path of the rows, which are not searched."""
    for path, value in _envelope(body, (), rows):
        key = path[-2] if path[-1] == "href" and len(path) > 1 else path[-1]
        meaning = _meaning(key, value)
        if meaning:
            yield Hint(meaning, ".".join(path), read_integer(cell(value)) or 0)
    for name, text in headers.items():
        meaning = _meaning(name, text)
        if meaning:
            yield Hint(meaning, name, read_integer(text) or 0, in_header=True)


def _envelope(value: Any, path: KeyPath, rows: KeyPath) -> Iterator[tuple[KeyPath, Any]]:
    """Give the plain values in the objects that hold the rows, and in those that describe them."""
    if not isinstance(value, dict) or len(path) > _MAX_DEPTH:
        return
    for key, inner in value.items():
        inner_path = (*path, key)
        if not isinstance(inner, dict | list):
            yield inner_path, inner
        elif rows[: len(inner_path)] == inner_path or _ABOUT_THE_LIST.fullmatch(_letters(key)):
            yield from _envelope(inner, inner_path, rows)


def _meaning(key: str, value: Any) -> Meaning | None:
    """Guess what a field or a header says about the paging, from its name and its value."""
    name = _letters(key)
    if isinstance(value, bool):
        if not _FLAG.fullmatch(name):
            return None
        return Meaning.MORE if value else Meaning.NO_MORE
    text = cell(value)
    is_number = read_integer(text) is not None
    if _NEXT.fullmatch(name) and text not in ("", "0", "-1"):
        if is_number and not name.endswith(("cursor", "token")):
            return Meaning.PAGE
        return Meaning.LINK if re.match(r"https?://|/|[^=]*\?", text) else Meaning.CURSOR
    if not is_number:
        return None
    return next((meaning for meaning, pattern in _NUMBERS.items() if pattern.fullmatch(name)), None)


def _letters(name: str) -> str:
    return re.sub("[^a-z]", "", name.lower())
