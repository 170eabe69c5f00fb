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


@dataclass(frozen=True)
class _Lines:
    file: File
    database: duckdb.DuckDBPyConnection

    def columns(self) -> Sequence[str] | None:
        return [spellings[0] for spellings in self._keys.values()] or None

    def batches(self, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
        spellings = [self._keys[folded(name)] for name in columns]
        keys = [key for each in spellings for key in each]
        pointers = ", ".join(literal("/" + key.replace("~", "~0").replace("/", "~1")) for key in keys)
        picked = ", ".join(f"coalesce({', '.join(f'found[{keys.index(k) + 1}]' for k in each)})" for each in spellings)
        query = f"SELECT {picked} FROM (SELECT json_extract_string(line, [{pointers}]) AS found FROM lines)"
        for table in self._each_block(query if columns else "FROM lines"):
            yield from table.select(range(len(columns))).rename_columns(list(columns)).to_batches()

    @cached_property
    def _keys(self) -> dict[str, list[str]]:
        """Every spelling of every key. The whole file is read, since a key such as `noindex` may be on few lines."""
        keys: dict[str, list[str]] = {}
        for table in self._each_block("SELECT DISTINCT unnest(json_keys(line)) FROM lines"):
            for key in table[0].to_pylist():
                if key not in keys.setdefault(folded(key), []):
                    keys[folded(key)].append(key)
        return keys

    def _each_block(self, query: str) -> Iterator[pa.Table]:
        start = 1
        with self.database.cursor() as cursor:
            for block in self.file.blocks():
                lines = pc.ascii_trim_whitespace(lines_of(block))
                rows = lines.filter(pc.not_equal(lines, ""))
                if (bare := pc.starts_with(rows, '"')).true_count:
                    rows = pc.if_else(bare, pc.binary_join_element_wise('{"url":', rows, "}", ""), rows)
                if pc.starts_with(rows, "{").false_count:
                    raise self._fault(lines, start)
                try:
                    table = cursor.register("lines", pa.table({"line": rows})).sql(query).to_arrow_table()
                except duckdb.InvalidInputException:
                    raise self._fault(lines, start) from None
                yield table
                start += len(lines)

    def _fault(self, lines: pa.Array, start: int) -> Exception:
        sound = "line = '' OR (json_valid(line) AND line[1] IN ('{', '\"'))"
        with self.database.cursor() as cursor:
            verdicts = cursor.from_arrow(pa.table({"line": lines})).select(sound).to_arrow_table()[0]
        index = pc.index(verdicts, False).as_py()
        return self.file.fault(
            f"{lines[index].as_py()[:80]!r} is not a whole JSON object. {TRUNCATION_FIX}", start + index
        )
