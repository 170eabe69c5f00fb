"""The one CSV sniffer: a text table's delimiter and header, for lists, sources and redirect maps alike."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from sitecanon.formats.tables.header import HEAD_ROWS, filled_cells, header_row, wanted_names_in

_DELIMITERS = ",;\t|"
_EXCEL_HINT = re.compile(r'"?sep=([ -~\t])"?[,;\t]*', re.IGNORECASE)


class MalformedRow(ValueError):
    def __init__(self, line: int, error: csv.Error) -> None:
        super().__init__(str(error))
        self.line = line


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    names: Sequence[str]
    header_lines: int
    """The number of lines above the first row."""
    spaced: bool
    """Whether the file has a space after each delimiter, so that a space may come before an opening quote."""

    def cells(self, line: str) -> list[str]:
        return _cells(line, self.delimiter)

    def numbered_rows(self, lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, list[str]]]:
        """Parse a file's numbered lines into the rows below its header, each with the number of its last line."""
        line_number = 0

        def below_header() -> Iterator[str]:
            nonlocal line_number
            for line_number, line in lines:
                if line_number > self.header_lines:
                    yield line

        try:
            for cells in csv.reader(below_header(), delimiter=self.delimiter, skipinitialspace=True, strict=True):
                yield line_number, cells
        except csv.Error as error:
            raise MalformedRow(line_number, error) from None


def sniff(lines: Sequence[str], wanted: Collection[str], prefer_tab: bool = False) -> Dialect:
    """Choose the delimiter that gives the header with the most `wanted` names, and then with the most columns."""
    lines = list(lines[:HEAD_ROWS])
    delimiters = "\t" + _DELIMITERS if prefer_tab else _DELIMITERS
    hint = _EXCEL_HINT.fullmatch(lines[0])
    if hint:
        delimiters = hint[1]
        lines[0] = ""

    def score(dialect: Dialect) -> tuple[int, int, int]:
        return wanted_names_in(dialect.names, wanted), filled_cells(dialect.names), len(dialect.names)

    return max((_dialect_with(lines, delimiter, wanted) for delimiter in delimiters), key=score)


def _dialect_with(lines: Sequence[str], delimiter: str, wanted: Collection[str]) -> Dialect:
    """Find the header that `lines` have if split at `delimiter`, and return the dialect that results."""
    rows = [_cells(line, delimiter) for line in lines]
    index = header_row(rows, wanted)
    spaced = f"{delimiter} " in lines[index]
    # The header is parsed again with the lines after it, because a name may hold a line break.
    reader = csv.reader((line + "\n" for line in lines[index:]), delimiter=delimiter, skipinitialspace=True)
    try:
        names = next(reader)
    except csv.Error:
        return Dialect(delimiter, rows[index], index + 1, spaced)
    return Dialect(delimiter, names, index + reader.line_num, spaced)


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter, skipinitialspace=True), [])
