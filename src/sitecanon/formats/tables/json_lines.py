"""JSON Lines, which DuckDB parses a block at a time."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from sitecanon.formats.tables.file import TRUNCATION_FIX, File, lines_of
from sitecanon.formats.tables.header import folded, wanted_names_in
from sitecanon.formats.tables.reader import Reader
from sitecanon.quoting import literal
from sitecanon.scratch import Scratch


def is_json_lines(file: File) -> bool:
    """Tell JSON Lines from a single JSON document, by the first line or else by the file's suffix."""
    first, _, rest = file.head.strip().partition("\n")
    if first.startswith("["):
        return False
    with suppress(ValueError, RecursionError):
        row = json.loads(first)
        if isinstance(row, dict) and (rest or wanted_names_in(list(row), file.wanted)):
            return True
    return file.suffix in (".jsonl", ".ndjson")


@contextmanager
def open_json_lines(file: File, scratch: Scratch) -> Iterator[Reader]:
    with replace(scratch, threads=1).database() as database:
        yield _Lines(file, database)


def _json_pointer(key: str) -> str:
    return "/" + key.replace("~", "~0").replace("/", "~1")


@dataclass(frozen=True)
class _Lines:
    file: File
    database: duckdb.DuckDBPyConnection

    def columns(self) -> Sequence[str] | None:
        return [spellings[0] for spellings in self._keys.values()] or None

    def batches(self, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
        """Yield `columns` as text, each from the first spelling of its key that a line has a value for."""
        spellings_by_column = [self._keys[folded(name)] for name in columns]
        keys = [key for spellings in spellings_by_column for key in spellings]
        pointers = ", ".join(literal(_json_pointer(key)) for key in keys)
        selected = []
        for spellings in spellings_by_column:
            values = ", ".join(f"found[{keys.index(key) + 1}]" for key in spellings)
            selected.append(f"coalesce({values})")
        extracted = f"SELECT json_extract_string(line, [{pointers}]) AS found FROM lines"
        query = f"SELECT {', '.join(selected)} FROM ({extracted})" if columns else "FROM lines"
        for table in self._query_blocks(query):
            yield from table.select(range(len(columns))).rename_columns(list(columns)).to_batches()

    @cached_property
    def _keys(self) -> dict[str, list[str]]:
        """Every spelling of every key. The whole file is read, since a key such as `noindex` may be on few lines."""
        keys: dict[str, list[str]] = {}
        for table in self._query_blocks("SELECT DISTINCT unnest(json_keys(line)) FROM lines"):
            for key in table[0].to_pylist():
                spellings = keys.setdefault(folded(key), [])
                if key not in spellings:
                    spellings.append(key)
        return keys

    def _query_blocks(self, query: str) -> Iterator[pa.Table]:
        """Run `query` on each block of the file, which it sees as the table `lines`.

        A line that is a JSON string counts as `{"url": ...}`. Raises SourceError for any other that is no object.
        """
        first_line = 1
        with self.database.cursor() as cursor:
            for block in self.file.blocks():
                lines = pc.ascii_trim_whitespace(lines_of(block))
                rows = lines.filter(pc.not_equal(lines, ""))
                is_bare_url = pc.starts_with(rows, '"')
                if is_bare_url.true_count:
                    rows = pc.if_else(is_bare_url, pc.binary_join_element_wise('{"url":', rows, "}", ""), rows)
                if pc.starts_with(rows, "{").false_count:
                    raise self._invalid_line_error(lines, first_line)
                try:
                    table = cursor.register("lines", pa.table({"line": rows})).sql(query).to_arrow_table()
                except duckdb.InvalidInputException:
                    raise self._invalid_line_error(lines, first_line) from None
                yield table
                first_line += len(lines)

    def _invalid_line_error(self, lines: pa.Array, first_line: int) -> Exception:
        """Make the error for the first of `lines` that is not blank, a JSON object or a JSON string."""
        is_valid = "line = '' OR (json_valid(line) AND line[1] IN ('{', '\"'))"
        with self.database.cursor() as cursor:
            verdicts = cursor.from_arrow(pa.table({"line": lines})).select(is_valid).to_arrow_table()[0]
        index = pc.index(verdicts, False).as_py()
        return self.file.fault(
            f"{lines[index].as_py()[:80]!r} is not a whole JSON object. {TRUNCATION_FIX}", first_line + index
        )
