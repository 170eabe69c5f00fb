"""JSON Lines, which DuckDB parses a block at a time, and JSON documents, which are read a row at a time."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TextIO

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from sitecanon.quoting import literal
from sitecanon.scratch import scratch_database
from sitecanon.sources.files.file import BLOCK, LONGEST_ROW, File, lines_of
from sitecanon.sources.files.header import named
from sitecanon.sources.naming import folded
from sitecanon.sources.reader import Reader
from sitecanon.sources.spool import spooled

_FIX = "Fix it, or fetch the file again if it was cut off."
_NOT_SPACE = re.compile(r"[^ \t\n]")


def open_json(file: File, folder: Path | None) -> AbstractContextManager[Reader]:
    return _open_lines(file) if _is_json_lines(file) else spooled(_document_rows(file), file.name, folder)


def _is_json_lines(file: File) -> bool:
    first, _, rest = file.head.strip().partition("\n")
    if first.startswith("["):
        return False
    with suppress(ValueError, RecursionError):
        if isinstance(row := json.loads(first), dict) and (rest or named(list(row), file.wanted)):
            return True
    return file.suffix in (".jsonl", ".ndjson")


@contextmanager
def _open_lines(file: File) -> Iterator[Reader]:
    with scratch_database(threads=1) as database:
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
        return self.file.fault(f"{lines[index].as_py()[:80]!r} is not a whole JSON object. {_FIX}", start + index)


def _document_rows(file: File) -> Iterator[object]:
    """The items of the document's array: the document itself, or the one that it holds."""
    key = None if file.head.lstrip().startswith("[") else _array_key(file)
    yield from (item for under, item in _items(file) if under == key and item is not _START)


def _array_key(file: File) -> str:
    merits: dict[str, int] = {}
    for key, item in _items(file):
        if item is _START:
            merits[key or ""] = 0
        elif not merits[key or ""]:
            merits[key or ""] = 1 + (named(list(item), file.wanted) if isinstance(item, dict) else 0)
    top = max(merits.values(), default=0)
    best = [key for key, merit in merits.items() if merit == top]
    if len(best) != 1:
        found = f"several arrays ({', '.join(best[:5])})" if best else "no array"
        raise file.fault(f"the JSON holds {found}. Make it an array of rows, or an object that holds one.")
    return best[0]


_START = object()


def _items(file: File) -> Iterator[tuple[str | None, object]]:
    """`_START` and then the items of each array at the top, with its key."""
    with file.text() as stream:
        text = _Text(file, stream)
        if text.peek() == "[":
            yield from ((None, text.value()) for _ in text.members("[", "]"))
        else:
            for _ in text.members("{", "}"):
                key = str(text.value())
                text.take(":")
                if text.peek() == "[":
                    yield key, _START
                    yield from ((key, text.value()) for _ in text.members("[", "]"))
                else:
                    text.value()
        text.take("")


class _Text:
    """A window on a JSON document, so that only one value of it need be in memory."""

    def __init__(self, file: File, stream: TextIO) -> None:
        self._file, self._stream, self._decode = file, stream, json.JSONDecoder().raw_decode
        self._window, self._at, self._line = "", 0, 1

    def peek(self) -> str:
        while not (found := _NOT_SPACE.search(self._window, self._at)):
            self._at = len(self._window)
            if not self._slide():
                return ""
        self._at = found.start()
        return found[0]

    def take(self, *expected: str) -> str:
        if (found := self.peek()) not in expected:
            raise self._fault(f"unexpected {repr(found) if found else 'end'}", self._at)
        self._at += 1
        return found

    def members(self, opening: str, closing: str) -> Iterator[None]:
        """Stops before each member, for the caller to read it."""
        self.take(opening)
        if self.peek() == closing:
            self.take(closing)
            return
        yield
        while self.take(",", closing) == ",":
            yield

    def value(self) -> object:
        self.peek()
        while True:
            try:
                value, end = self._decode(self._window, self._at)
            except json.JSONDecodeError as error:
                if len(self._window) - self._at > LONGEST_ROW or not self._slide():
                    raise self._fault(error.msg.removesuffix(" at").lower(), error.pos) from None
            except (ValueError, RecursionError):
                raise self._fault("a value is too long or too deeply nested", self._at) from None
            else:
                # A number may go on past the window, after "." or "e+".
                if end + 2 < len(self._window) or not self._slide():
                    self._at = end
                    return value

    def _slide(self) -> bool:
        if more := self._stream.read(max(BLOCK, len(self._window) - self._at)):
            self._line += self._window.count("\n", 0, self._at)
            self._window, self._at = self._window[self._at :] + more, 0
        return bool(more)

    def _fault(self, reason: str, at: int) -> Exception:
        return self._file.fault(f"not valid JSON ({reason}). {_FIX}", self._line + self._window.count("\n", 0, at))
