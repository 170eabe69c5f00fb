"""Keeping rows that can be read only once in a temporary file, so that they can be read as a table."""

import mmap
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Self

import pyarrow as pa

from sitecanon.errors import SourceError
from sitecanon.formats.tables.arrow import plain, texts
from sitecanon.formats.tables.header import folded
from sitecanon.scratch import Scratch

_FIRST_BATCH_ROWS = 256
_BATCH_ROWS = 8192
_BATCH_BYTES = 16 * 2**20


class Spool:
    """A `Reader` of batches that were written to a scratch file. Its columns are all those that any batch has.

    The file has no name and is read through a memory map. So threads and forked processes may share it, and a killed
    process leaves nothing behind.
    """

    def __init__(self, batches: Iterable[pa.RecordBatch], scratch: Scratch, header: Sequence[str] = ()) -> None:
        """Write all of `batches` to a scratch file. `header` names the columns that are known before any row is."""
        self._names = {folded(name): name for name in header}
        self._extents: list[slice] = []
        self.rows = 0
        self._file = scratch.file()
        self.close = weakref.finalize(self, self._file.close)
        with scratch.explaining_disk_errors():
            for batch in batches:
                self._append_batch(batch)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def columns(self) -> Sequence[str] | None:
        return list(self._names.values()) if self._names or self.rows else None

    def batches(self, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
        """Read the stored batches back. A column that a batch lacks is null in it."""
        for extent in self._extents:
            with mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
                batch = pa.ipc.open_stream(mapped[extent]).read_next_batch()
            stored = {folded(name): array for name, array in zip(batch.schema.names, batch.columns, strict=True)}
            absent = pa.nulls(len(batch), pa.string())
            yield pa.record_batch([plain(stored.get(folded(name), absent)) for name in columns], names=list(columns))

    def _append_batch(self, batch: pa.RecordBatch) -> None:
        """Append a batch to the file, and record its place, its number of rows and its column names."""
        stream = pa.BufferOutputStream()
        with pa.ipc.new_stream(stream, batch.schema) as writer:
            writer.write_batch(batch)
        start = self._file.tell()
        unwritten = memoryview(stream.getvalue())
        while unwritten:
            written = self._file.write(unwritten)
            unwritten = unwritten[written:]
        if len(batch):
            self._extents.append(slice(start, self._file.tell()))
        self.rows += len(batch)
        for name in batch.schema.names:
            self._names.setdefault(folded(name), name)


def spooled(rows: Iterable[object], place: str, scratch: Scratch, header: Sequence[str] = ()) -> Spool:
    """Write rows to a new spool. A row is a mapping, or a string, which becomes the column `url`."""
    return Spool(_batches(_as_mappings(rows, place), place), scratch, header)


def _batches(rows: Iterator[Mapping[object, object]], place: str) -> Iterator[pa.RecordBatch]:
    """Group rows into batches, each sized by the one before, since a row may hold a whole article."""
    count = _FIRST_BATCH_ROWS
    while chunk := list(islice(rows, count)):
        batch = _batch(chunk, place)
        yield batch
        rows_that_fit = _BATCH_BYTES * len(chunk) // max(batch.nbytes, 1)
        count = max(1, min(rows_that_fit, _BATCH_ROWS))


def _as_mappings(rows: Iterable[object], place: str) -> Iterator[Mapping[object, object]]:
    """Yield each row as a mapping, and a string as `{"url": row}`. Raise SourceError for any other type."""
    for number, row in enumerate(rows, 1):
        if type(row) is dict or isinstance(row, Mapping):
            yield row
        elif isinstance(row, str):
            yield {"url": row}
        else:
            raise SourceError(
                f"{place}: row {number} is of type {type(row).__name__}, which has no column names. Make each row a"
                " mapping (in JSON, an object; in Django, use values())."
            )


def _batch(rows: list[Mapping[object, object]], place: str) -> pa.RecordBatch:
    """Convert rows to a batch of text columns. Keys that differ only in case or padding are one column."""
    names: dict[str, str] = {}
    columns: dict[str, list[object]] = {}
    for key in dict.fromkeys(chain.from_iterable(rows)):
        name = names.setdefault(folded(str(key)), str(key))
        values = [row.get(key) for row in rows]
        if name in columns:
            values = [new if old is None else old for old, new in zip(columns[name], values, strict=True)]
        columns[name] = values
    arrays = {}
    for name, values in columns.items():
        try:
            arrays[name] = texts(values)
        except (ValueError, TypeError, RecursionError) as error:
            raise SourceError(
                f'{place}: column "{name}" holds a value that has no text ({error}). Fix it, or leave it out.'
            ) from None
    if not arrays:  # A batch without columns must still have the number of its rows.
        return pa.record_batch([pa.nulls(len(rows))], names=[""]).select([])
    return pa.record_batch(arrays)
