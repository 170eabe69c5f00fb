"""Files as sources, told apart by their content and, where that leaves a doubt, by their suffix."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from sitecanon.rules.model import Rules
from sitecanon.sources.files.delimited import open_delimited
from sitecanon.sources.files.file import File
from sitecanon.sources.files.jsonfiles import open_json
from sitecanon.sources.files.parquet import Parquet
from sitecanon.sources.files.workbook import open_workbook
from sitecanon.sources.naming import folded
from sitecanon.sources.query import queried
from sitecanon.sources.reader import Reader

_SQL_NAME = re.compile(r"""'[^']*'|"([^"]*)"|(\w+)""")
_MARKUP = re.compile(r"<(?:[?!]|\w+[\s>])|\{\\rtf")
_ZIP, _OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


@contextmanager
def open_file(rules: Rules, name: str) -> Iterator[Reader]:
    source = rules.sources[name]
    assert source.file
    in_sql = (quoted or bare for quoted, bare in _SQL_NAME.findall(source.sql or "") if quoted or bare)
    file = _file(rules.folder / source.file, source.file, (*rules.needs(name), *in_sql), source.encoding)
    with ExitStack() as stack:
        reader = stack.enter_context(_open(file, source.sheet, rules.scratch_folder))
        if source.sql:
            reader = stack.enter_context(
                queried(reader, "file", source.sql, rules, f"{rules.name}: sources.{name}.sql")
            )
        yield _LocAsUrl(reader) if "url" in map(folded, rules.needs(name)) else reader


@contextmanager
def open_table(
    path: Path,
    name: str,
    wanted: Collection[str],
    *,
    encoding: str | None = None,
    sheet: str | None = None,
    scratch: Path | None = None,
) -> Iterator[Reader]:
    """Open a file that no rule file names. Messages call it `name`, and `wanted` are the names that mark its header."""
    file = _file(path, name, wanted, encoding)
    with _open(file, sheet, scratch) as reader:
        yield _LocAsUrl(reader) if "url" in file.wanted else reader


def _file(path: Path, name: str, wanted: Collection[str], encoding: str | None) -> File:
    names = frozenset(map(folded, wanted))
    return File(path, name, encoding, names | {"loc"} if "url" in names else names)


def _open(file: File, sheet: str | None, scratch: Path | None) -> AbstractContextManager[Reader]:
    magic = file.magic()
    if magic.startswith(b"PAR1") or file.suffix == ".parquet":
        return nullcontext(Parquet(file))
    if magic.startswith((_ZIP, _OLE)) or file.suffix == ".xlsx":
        return open_workbook(file, sheet, scratch)
    if magic.startswith(b"\x1f\x8b"):
        raise file.fault("the file is compressed. Unpack it with gunzip first.")
    start = file.head.lstrip()
    if not start:
        raise file.fault("the file is empty. Check what wrote it.")
    if _MARKUP.match(start):  # Its lines hold slashes, so they would pass for paths.
        raise file.fault("this is XML, HTML or rich text, not a list or a table. Save it as plain text or CSV.")
    looks_like_json = re.match(r'\[\s*[\[\]{"]|\{\s*["}]', start)
    if looks_like_json or file.suffix in (".json", ".jsonl", ".ndjson"):
        return open_json(file, scratch)
    return nullcontext(open_delimited(file))


@dataclass(frozen=True)
class _LocAsUrl:
    """`loc`, the sitemap's own word, stands in for a missing `url`."""

    reader: Reader

    def columns(self) -> Sequence[str] | None:
        names = self.reader.columns()
        if names is None or "url" in map(folded, names):
            return names
        return ["url" if folded(name) == "loc" else name for name in names]

    def batches(self, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
        spelled = dict(zip(self.columns() or (), self.reader.columns() or (), strict=True))
        for batch in self.reader.batches([spelled.get(name, name) for name in columns]):
            yield batch.rename_columns(list(columns))
