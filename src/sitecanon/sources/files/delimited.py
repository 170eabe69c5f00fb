"""CSV, TSV and lists of URLs. Arrow parses them a block at a time."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from sitecanon.sources.files.file import LONGEST_ROW, File, lines_of
from sitecanon.sources.files.header import HEAD_ROWS, filled, header_row, is_address, list_start, named
from sitecanon.sources.reader import Reader

_DELIMITERS = ",;\t|"
_BLANK = ' \t\u00a0\u3000,;|"'
_NO_HEADER = 'the rows have several columns, but no header names them. Add one, such as "url,lastmod".'


def open_delimited(file: File) -> Reader:
    lines = file.head.split("\n", HEAD_ROWS)[:HEAD_ROWS]
    delimiters = "\t" + _DELIMITERS if file.suffix == ".tsv" else _DELIMITERS
    if hint := re.fullmatch(r'"?sep=([ -~\t])"?[,;\t]*', lines[0], re.IGNORECASE):  # Excel's own first line.
        delimiters, lines[0] = hint[1], ""
    tables = [_table(file, lines, delimiter) for delimiter in delimiters]
    table = max(tables, key=lambda table: (named(table.names, file.wanted), filled(table.names), len(table.names)))
    if "url" not in file.wanted:
        return table
    if named(table.names, file.wanted):
        is_list = len(table.names) == 1 and named(table.names, ("url", "loc"))
        return _url_list(file, lines, table.skip) if is_list else table
    start = list_start([line if line.strip(_BLANK) else "" for line in lines])
    if filled(table.names) > 1 and _all_split(lines[table.skip - 1 :], table.delimiter):
        if not any(map(is_address, table.names)):
            return table
        if file.suffix in (".csv", ".tsv"):
            raise file.fault(_NO_HEADER, table.skip)
    return table if start is None and file.suffix != ".txt" else _url_list(file, lines, start or 0)


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter, skipinitialspace=True), [])


def _all_split(lines: Sequence[str], delimiter: str) -> bool:
    return all(len(_cells(line, delimiter)) > 1 for line in lines if line.strip(_BLANK))


def _table(file: File, lines: Sequence[str], delimiter: str) -> "_Table":
    rows = [_cells(line, delimiter) for line in lines]
    index = header_row(rows, file.wanted)
    header = csv.reader((line + "\n" for line in lines[index:]), delimiter=delimiter, skipinitialspace=True)
    spaced = f"{delimiter} " in lines[index]
    try:
        return _Table(file, delimiter, next(header), index + header.line_num, spaced)  # A name may hold a line break.
    except csv.Error:
        return _Table(file, delimiter, rows[index], index + 1, spaced)


def _url_list(file: File, lines: Sequence[str], skip: int) -> Reader:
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
        for block in self.file.blocks(self.skip):
            urls = lines_of(block)
            start = pc.utf8_ltrim(urls, _BLANK)
            urls = urls.filter(pc.and_not(pc.not_equal(start, ""), pc.starts_with(start, "#")))
            if b'"' in block:  # A spreadsheet quotes the cells that hold a comma.
                urls = pc.replace_substring_regex(urls, r'^\s*"(.*)"\s*$', r"\1")
                urls = pc.replace_substring(urls, '""', '"')
            yield pa.record_batch([urls] * len(columns), names=list(columns))


@dataclass(frozen=True)
class _Table:
    file: File
    delimiter: str
    names: Sequence[str]
    skip: int
    """The lines above the first row."""
    spaced: bool
    """Whether it was typed with a space after each delimiter, so that a space may come before an opening quote."""

    def columns(self) -> Sequence[str]:
        return [name for name in self.names if name.strip()]

    def batches(self, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
        chosen = [self.names.index(name) for name in columns]
        for offset, block in self._whole_rows():
            for batch in self._parse(block, offset).to_batches():
                yield _without_blank_rows(batch).select(chosen).rename_columns(list(columns))

    def _whole_rows(self) -> Iterator[tuple[int, bytes]]:
        """Blocks that end with a row, each with its offset. Arrow would let an open quote swallow the rows after it."""
        stop = re.escape(self.delimiter).encode()
        on_one_line, on_several = rb'"[^"\n]*+(?:""[^"\n]*+)*+"', rb'"[^"]*+(?:""[^"]*+)*+"'
        within_a_cell = rb'(?<=[^%b\n])"' % stop
        cells = rb"(?:%b|%b|%b(?=[%b\n]))" % (within_a_cell, on_one_line, on_several, stop)
        sound = re.compile(rb'[^"]*+(?:%b[^"]*+)*+' % cells)
        rows = re.compile(rb'(?:[^"\n]*+(?:%b[^"\n]*+)*+\n)*+' % cells)
        indented = re.compile(rb'(?<![^%b\n])( *+)"([^"]*+(?:""[^"]*+)*+(?:"|\Z))' % stop)
        offset, rest, opened = 0, b"", 0
        for block in self.file.blocks(self.skip):
            block, rest = rest + block, b""
            if self.spaced and b' "' in block:
                block = indented.sub(rb'"\1\2', block)  # The spaces move within the quotes, so offsets hold.
            if not _is_plainly_quoted(block, self.delimiter) and (opened := _matched(sound, block)) < len(block):
                if re.compile(on_several).match(block, opened) or len(block) - opened > LONGEST_ROW:
                    raise self._open_quote(offset + opened)
                whole = _matched(rows, block)
                block, rest, opened = block[:whole], block[whole:], opened - whole
            if block:
                yield offset, block
            offset += len(block)
        if rest:
            raise self._open_quote(offset + opened)

    def _open_quote(self, offset: int) -> Exception:
        complaint = "a quote opens here and does not close. Close it, or fetch the file again if it was cut off."
        return self.file.fault(complaint, self._line(offset))

    def _parse(self, block: bytes, offset: int) -> pa.Table:
        ragged = []

        def judge(row: pyarrow.csv.InvalidRow) -> str:
            if not row.text.strip(_BLANK):
                return "skip"
            ragged.append(row)
            return "error"

        try:
            return pyarrow.csv.read_csv(
                pa.BufferReader(block),
                pyarrow.csv.ReadOptions(column_names=self.names, use_threads=False, block_size=len(block) + 1),
                pyarrow.csv.ParseOptions(delimiter=self.delimiter, newlines_in_values=True, invalid_row_handler=judge),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(self.names, pa.string()), check_utf8=False),
            )
        except pa.ArrowInvalid as error:
            if not ragged:
                raise self.file.fault(f"the rows from here on cannot be read ({error}).", self._line(offset)) from None
        row = ragged[0]
        fix = "Fill the row up, or fetch the file again if it was cut off"
        if row.actual_columns > len(self.names):
            fix = f"Put quotes around a value that holds {self.delimiter!r}"
        raise self.file.fault(
            f"the header has {len(self.names)} columns, but this row has {row.actual_columns}: {row.text[:80]!r}."
            f" {fix}.",
            self._line(offset + (b"\n" + block).find(b"\n%b\n" % row.text.encode())),
        )

    def _line(self, offset: int) -> int:
        """Counted only for a message, since counting as we go would slow every sound file."""
        line = self.skip + 1
        for block in self.file.blocks(self.skip):
            line += block.count(b"\n", 0, max(offset, 0))
            if (offset := offset - len(block)) <= 0:
                break
        return line


def _is_plainly_quoted(block: bytes, delimiter: str) -> bool:
    """Whether the quotes pair up, each pair around a cell or beside the next. It is far quicker than the pattern."""
    if b'"' not in block:
        return True
    characters = np.frombuffer(block, np.uint8)
    quotes = np.flatnonzero(characters == ord('"'))
    outside = characters[np.concatenate([quotes[::2] - 1, quotes[1::2] + 1])]  # The block ends with a newline.
    return len(quotes) % 2 == 0 and not outside.tobytes().translate(None, f'{delimiter}\n"'.encode())


def _matched(pattern: re.Pattern[bytes], block: bytes) -> int:
    found = pattern.match(block)
    return found.end() if found else 0


def _without_blank_rows(batch: pa.RecordBatch) -> pa.RecordBatch:
    kept = None
    for column in batch.columns:
        has_text = pc.and_not(pc.binary_length(column).cast(pa.bool_()), pc.ascii_is_space(column))
        kept = has_text if kept is None else pc.or_(kept, has_text)
        if not kept.false_count:
            return batch
    return batch.filter(kept)
