"""Spreadsheets. A sheet is held in memory, which its limit of 1,048,576 rows bounds."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from itertools import islice
from zipfile import BadZipFile, ZipFile

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from sitecanon.errors import suggest
from sitecanon.formats.tables.file import File
from sitecanon.formats.tables.header import (
    HEAD_ROWS,
    filled_cells,
    folded,
    header_row,
    list_start,
    may_be_url,
    wanted_names_in,
)
from sitecanon.formats.tables.reader import Reader
from sitecanon.formats.tables.spool import spooled
from sitecanon.scratch import Scratch
from sitecanon.urls.cells import cell

_MAX_UNPACKED_MIB = 512


def open_workbook(file: File, sheet: str | None, scratch: Scratch) -> AbstractContextManager[Reader]:
    """Copy the rows of `sheet`, or of the visible sheet that best fits the wanted columns, into a spool."""
    with _load_workbook(file) as workbook:
        chosen = _best_sheet(file, workbook, _sheet_names(file, workbook, sheet))
    if chosen is None:
        raise file.fault("the sheet is empty. Check what wrote it.")
    names, start = _header(file, _head(chosen))
    return spooled(_rows(chosen, names, start), file.name, scratch, [name for name in names if name.strip()])


@contextmanager
def _load_workbook(file: File) -> Iterator[CalamineWorkbook]:
    """Open the file with calamine. Raise SourceError if it is damaged, or unpacks to too much for memory."""
    with suppress(BadZipFile, OSError), ZipFile(file.path) as archive:  # calamine names any other fault.
        if sum(member.file_size for member in archive.infolist()) > _MAX_UNPACKED_MIB * 2**20:
            raise file.fault(f"it unpacks to over {_MAX_UNPACKED_MIB} MiB, and is read in memory. Save it as CSV.")
    try:
        # By content, since a path would be judged by its suffix.
        with file.path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as workbook:
            yield workbook
    except (CalamineError, OSError) as error:
        raise file.fault(f"this is not a whole xlsx file ({error}). Save it again, with no password.") from None


def _best_sheet(file: File, workbook: CalamineWorkbook, names: Sequence[str]) -> CalamineSheet | None:
    """Choose the named sheet whose header has the most wanted columns. Return None if all of them are empty."""

    def score(sheet: CalamineSheet) -> int:
        return max(wanted_names_in(row, file.wanted) for row in _head(sheet))

    sheets = (workbook.get_sheet_by_name(name) for name in names)
    filled = (sheet for sheet in sheets if any(map(filled_cells, _head(sheet))))
    return max(filled, key=score, default=None)


def _sheet_names(file: File, workbook: CalamineWorkbook, sheet: str | None) -> list[str]:
    """List the worksheets that may hold the table: those called `sheet` or, without it, the visible ones."""
    worksheets = [entry for entry in workbook.sheets_metadata if entry.typ == SheetTypeEnum.WorkSheet]
    if sheet is None:
        return [entry.name for entry in worksheets if entry.visible == SheetVisibleEnum.Visible]
    names = [entry.name for entry in worksheets if folded(entry.name) == folded(sheet)]
    if names:
        return names
    raise file.fault(f'there is no sheet "{sheet}". {suggest(sheet, workbook.sheet_names)}')


def _head(sheet: CalamineSheet) -> list[list[str]]:
    return [list(map(cell, row)) for row in islice(sheet.iter_rows(), HEAD_ROWS)] if sheet.height else []


def _header(file: File, head: list[list[str]]) -> tuple[Sequence[str], int]:
    """Find the column names, and the index of the first row below them.

    A lone column of URLs without a header is named `url`. Several columns without one raise SourceError.
    """
    index = header_row(head, file.wanted)
    if "url" in file.wanted and not wanted_names_in(head[index], file.wanted):
        has_one_column = max(map(filled_cells, head)) == 1
        start = list_start(["".join(row) for row in head]) if has_one_column else None
        if start is not None:
            first_row = next(row for row in head[start:] if filled_cells(row))
            return ["url" if text.strip() else "" for text in first_row], start
        if any(map(may_be_url, head[index])):
            raise file.fault("the rows have several columns, but no header names them. Add one, with a cell `url`.")
    return head[index], index + 1


def _rows(sheet: CalamineSheet, names: Sequence[str], start: int) -> Iterator[dict[str, object]]:
    positions = {name: names.index(name) for name in names if name.strip()}
    for row in islice(sheet.iter_rows(), start, None):
        if any(not isinstance(value, str) or value.strip() for value in row):
            yield {name: row[position] for name, position in positions.items()}
