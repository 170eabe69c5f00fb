"""Sitemaps that are not XML: one URL on each line, or a table from a spreadsheet, a crawler or Search Console."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from sitecanon.formats.maps.columns import OLD_NAMES
from sitecanon.formats.sitemap.records import DefectKind, Entry, Unreadable
from sitecanon.formats.tables.dialect import Dialect, MalformedRow, sniff
from sitecanon.formats.tables.header import HEAD_ROWS, URL_NAMES, folded, starts_like_url, url_columns

_LONGEST_LINE = 2**23
_SPACES = " \t\v\f"
_CELL_START = re.compile(r'[,;\t|"]')
_COLUMN_NAMES = (*URL_NAMES[:3], *sorted(OLD_NAMES), *URL_NAMES[3:])
"""A table of old URLs may stand for the old site's sitemap."""


class UrlTable(NamedTuple):
    dialect: Dialect
    url_column: int


def find_url_table(start: bytes) -> UrlTable | None:
    """Sniff the start of a file for a header above a column of URLs. None where it is no such table.

    Raises `Unreadable` where several columns hold URLs, and no name shows which is meant.
    """
    lines = [line.decode(errors="replace") for line in start.splitlines()[:HEAD_ROWS]]
    first_row = next((number for number, line in enumerate(lines) if _holds_url(line)), 0)
    if not first_row:
        return None
    dialect = replace(sniff(lines[:first_row], _COLUMN_NAMES), header_lines=first_row)
    if len(dialect.names) <= 1:
        above = [folded(line).strip('"') for line in lines[:first_row] if line.strip()]
        if not (above and (above[-1] in _COLUMN_NAMES or above[-1].endswith(("url", "urls", "pages")))):
            return None
        dialect = replace(dialect, delimiter="\t")  # A URL may hold any of the other delimiters.
    columns = url_columns(dialect.names, [dialect.cells(line) for line in lines[first_row:]], _COLUMN_NAMES)
    names = [dialect.names[column] for column in columns if column < len(dialect.names)]
    if len(names) > 1 and folded(names[0]) not in _COLUMN_NAMES:
        problem = f'the columns "{names[0]}" and "{names[1]}" both hold URLs. Name one url or, in a map, old and new'
        raise Unreadable(DefectKind.UNKNOWN_FORMAT, problem, first_row)
    return UrlTable(dialect, columns[0]) if columns else None


def read_list(chunks: Iterable[bytes]) -> Iterator[Entry]:
    return (Entry(number, line.strip(_SPACES)) for number, line in _numbered_lines(chunks))


def read_table(chunks: Iterable[bytes], table: UrlTable) -> Iterator[Entry]:
    """Give an entry for each row that is not blank. Its loc is empty where its URL cell is."""
    try:
        for number, cells in table.dialect.numbered_rows(_numbered_lines(chunks)):
            if "".join(cells).strip():
                loc = cells[table.url_column] if table.url_column < len(cells) else ""
                yield Entry(number, loc.strip())
    except MalformedRow as error:
        raise Unreadable(DefectKind.UNKNOWN_FORMAT, f"its CSV is malformed ({error})", error.line) from None


def _holds_url(line: str) -> bool:
    return any(map(starts_like_url, _CELL_START.split(line)))


def _numbered_lines(chunks: Iterable[bytes]) -> Iterator[tuple[int, str]]:
    """Split the chunks into lines, and give those that are not blank with their numbers."""
    first_line = 1
    rest = b""
    for chunk in chain(chunks, [b"\n"]):
        whole, newline, rest = (rest + chunk).rpartition(b"\n")
        if len(rest) > _LONGEST_LINE:
            raise Unreadable(DefectKind.UNKNOWN_FORMAT, f"a line is longer than {_LONGEST_LINE:,} bytes", first_line)
        if whole.strip():
            for number, line in enumerate(whole.splitlines(), first_line):
                if line.strip():
                    yield number, line.decode(errors="replace")
        first_line += whole.count(b"\n") + len(newline)
