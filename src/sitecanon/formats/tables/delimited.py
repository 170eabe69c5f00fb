"""CSV, TSV and lists of URLs. Arrow parses them a block at a time."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from sitecanon.formats.tables.dialect import Dialect, sniff
from sitecanon.formats.tables.file import MAX_ROW_LENGTH, File, lines_of
from sitecanon.formats.tables.header import HEAD_ROWS, URL_NAMES, filled_cells, list_start, may_be_url, wanted_names_in
from sitecanon.formats.tables.reader import Reader

_BLANK = ' \t\u00a0\u3000,;|"'
_NO_HEADER = 'the rows have several columns, but no header names them. Add one, such as "url,lastmod".'


def open_delimited(file: File) -> Reader:
    """Open a text file as a table or, where URLs are wanted and it has no header of several names, as a list."""
    lines = file.head.split("\n", HEAD_ROWS)[:HEAD_ROWS]
    dialect = sniff(lines, file.wanted, prefer_tab=file.suffix == ".tsv")
    table = _DelimitedTable(file, dialect)
    names = dialect.names
    if "url" not in file.wanted:
        return table
    if wanted_names_in(names, file.wanted):
        is_list = len(names) == 1 and wanted_names_in(names, ("url", "loc"))
        return _open_url_list(file, lines, dialect.header_lines) if is_list else table
    if filled_cells(names) > 1 and wanted_names_in(names, URL_NAMES):
        return table
    rows = [dialect.cells(line) for line in lines[dialect.header_lines - 1 :] if line.strip(_BLANK)]
    if filled_cells(names) > 1 and all(len(row) > 1 for row in rows):
        if not any(map(may_be_url, names)):
            return table
        if file.suffix in (".csv", ".tsv"):
            raise file.fault(_NO_HEADER, dialect.header_lines)
    start = list_start([line if line.strip(_BLANK) else "" for line in lines])
    if start is None and file.suffix != ".txt":
        return table
    return _open_url_list(file, lines, start or 0)


def _open_url_list(file: File, lines: Sequence[str], skip: int) -> Reader:
    """Open a file as one URL a line, below `skip` lines. Raise SourceError if it seems a table without a header."""
    rows = [line for line in lines[skip:] if line.strip(_BLANK)]
    # A URL may hold a comma, but a date after one on most lines is a second column.
    dated = sum(bool(re.search(r'[,;\t] *"?\d{4}-\d\d-\d\d', row)) for row in rows)
    if file.suffix != ".txt" and dated * 2 > len(rows):
        raise file.fault(_NO_HEADER, skip + 1)
    return _UrlList(file, skip)


@dataclass(frozen=True)
class _UrlList:
    file: File
    skip: int

    def columns(self) -> Sequence[str]:
        return ["url"]

    def batches(self, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
        """Yield the lines as URLs, unquoted, and without blank lines and `#` comments."""
        for block in self.file.blocks(self.skip):
            urls = lines_of(block)
            trimmed = pc.utf8_ltrim(urls, _BLANK)
            has_text = pc.not_equal(trimmed, "")
            is_comment = pc.starts_with(trimmed, "#")
            urls = urls.filter(pc.and_not(has_text, is_comment))
            if b'"' in block:  # A spreadsheet quotes the cells that hold a comma.
                urls = pc.replace_substring_regex(urls, r'^\s*"(.*)"\s*$', r"\1")
                urls = pc.replace_substring(urls, '""', '"')
            yield pa.record_batch([urls] * len(columns), names=list(columns))


@dataclass(frozen=True)
class _DelimitedTable:
    file: File
    dialect: Dialect

    def columns(self) -> Sequence[str]:
        return [name for name in self.dialect.names if name.strip()]

    def batches(self, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
        positions = [self.dialect.names.index(name) for name in columns]
        for offset, block in self._whole_rows():
            for batch in self._parse_block(block, offset).to_batches():
                yield _without_blank_rows(batch).select(positions).rename_columns(list(columns))

    def _whole_rows(self) -> Iterator[tuple[int, bytes]]:
        """Yield blocks that end with a whole row, each after its offset, and refuse a quote that does not close.

        Arrow would let an open quote swallow the rows after it.
        """
        delimiter = re.escape(self.dialect.delimiter).encode()
        quoted_on_one_line = rb'"[^"\n]*+(?:""[^"\n]*+)*+"'
        quoted_on_several = rb'"[^"]*+(?:""[^"]*+)*+"'
        within_a_cell = rb'(?<=[^%b\n])"' % delimiter
        valid_quote = rb"(?:%b|%b|%b(?=[%b\n]))" % (within_a_cell, quoted_on_one_line, quoted_on_several, delimiter)
        valid_text = re.compile(rb'[^"]*+(?:%b[^"]*+)*+' % valid_quote)
        valid_rows = re.compile(rb'(?:[^"\n]*+(?:%b[^"\n]*+)*+\n)*+' % valid_quote)
        indented = re.compile(rb'(?<![^%b\n])( *+)"([^"]*+(?:""[^"]*+)*+(?:"|\Z))' % delimiter)
        offset = 0
        unfinished_row = b""
        open_quote_at = 0
        for block in self.file.blocks(self.dialect.header_lines):
            block = unfinished_row + block
            unfinished_row = b""
            if self.dialect.spaced and b' "' in block:
                block = indented.sub(rb'"\1\2', block)  # The spaces move within the quotes, so offsets hold.
            if _is_plainly_quoted(block, self.dialect.delimiter):
                valid_end = len(block)
            else:
                valid_end = _matched_length(valid_text, block)
            if valid_end < len(block):
                closes_wrongly = re.compile(quoted_on_several).match(block, valid_end)
                if closes_wrongly or len(block) - valid_end > MAX_ROW_LENGTH:
                    raise self._open_quote_error(offset + valid_end)
                # The quote may close in the next block, so its row waits for that.
                rows_end = _matched_length(valid_rows, block)
                unfinished_row = block[rows_end:]
                open_quote_at = valid_end - rows_end
                block = block[:rows_end]
            if block:
                yield offset, block
            offset += len(block)
        if unfinished_row:
            raise self._open_quote_error(offset + open_quote_at)

    def _open_quote_error(self, offset: int) -> Exception:
        complaint = "a quote opens here and does not close. Close it, or fetch the file again if it was cut off."
        return self.file.fault(complaint, self._line_number(offset))

    def _parse_block(self, block: bytes, offset: int) -> pa.Table:
        """Parse whole rows into text columns. Raise SourceError, with its line, for a row of the wrong width."""
        ragged = []

        def handle_invalid_row(row: pyarrow.csv.InvalidRow) -> str:
            if not row.text.strip(_BLANK):
                return "skip"
            ragged.append(row)
            return "error"

        try:
            return pyarrow.csv.read_csv(
                pa.BufferReader(block),
                pyarrow.csv.ReadOptions(column_names=self.dialect.names, use_threads=False, block_size=len(block) + 1),
                pyarrow.csv.ParseOptions(
                    delimiter=self.dialect.delimiter, newlines_in_values=True, invalid_row_handler=handle_invalid_row
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(self.dialect.names, pa.string()), check_utf8=False
                ),
            )
        except pa.ArrowInvalid as error:
            if not ragged:
                raise self.file.fault(
                    f"the rows from here on cannot be read ({error}).", self._line_number(offset)
                ) from None
        row = ragged[0]
        fix = "Fill the row up, or fetch the file again if it was cut off"
        if row.actual_columns > len(self.dialect.names):
            fix = f"Put quotes around a value that holds {self.dialect.delimiter!r}"
        row_start = (b"\n" + block).find(b"\n%b\n" % row.text.encode())
        raise self.file.fault(
            f"the header has {len(self.dialect.names)} columns, but this row has {row.actual_columns}:"
            f" {row.text[:80]!r}. {fix}.",
            self._line_number(offset + row_start),
        )

    def _line_number(self, offset: int) -> int:
        """Find the number of the line at `offset`, by reading the file again.

        Lines are counted only for a message, since counting as we go would slow every sound file.
        """
        line = self.dialect.header_lines + 1
        for block in self.file.blocks(self.dialect.header_lines):
            line += block.count(b"\n", 0, max(offset, 0))
            offset -= len(block)
            if offset <= 0:
                break
        return line


def _is_plainly_quoted(block: bytes, delimiter: str) -> bool:
    """Tell whether the quotes pair up, each pair around a cell or beside the next.

    This test is far quicker than the regular expression.
    """
    if b'"' not in block:
        return True
    characters = np.frombuffer(block, np.uint8)
    quotes = np.flatnonzero(characters == ord('"'))
    outside = characters[np.concatenate([quotes[::2] - 1, quotes[1::2] + 1])]  # The block ends with a newline.
    return len(quotes) % 2 == 0 and not outside.tobytes().translate(None, f'{delimiter}\n"'.encode())


def _matched_length(pattern: re.Pattern[bytes], block: bytes) -> int:
    match = pattern.match(block)
    return match.end() if match else 0


def _without_blank_rows(batch: pa.RecordBatch) -> pa.RecordBatch:
    kept = None
    for column in batch.columns:
        has_text = pc.and_not(pc.binary_length(column).cast(pa.bool_()), pc.ascii_is_space(column))
        kept = has_text if kept is None else pc.or_(kept, has_text)
        if not kept.false_count:
            return batch
    return batch.filter(kept)
