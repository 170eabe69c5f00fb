"""Python objects as sources: iterables of mappings, Arrow data and data frames."""

import inspect
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa

from sitecanon.errors import RuleError, SourceError
from sitecanon.sources.arrow import BATCH_ROWS, plain_batch, texts
from sitecanon.sources.reader import Reader
from sitecanon.sources.spool import spooled


def open_object(name: str, rows: Any, folder: Path | None) -> AbstractContextManager[Reader]:
    place = f'source "{name}"'
    if hasattr(rows, "iloc") and hasattr(rows, "columns"):
        with _blaming(place):
            return nullcontext(_Table(_from_pandas(rows)))
    if isinstance(rows, pa.Table):
        return nullcontext(_Table(rows))
    # One column of a table or a data frame offers a stream too, but not one of rows.
    if isinstance(rows, pa.Array | pa.ChunkedArray):
        rows = rows.to_pylist()
    elif hasattr(rows, "to_list"):
        rows = rows.to_list()
    elif hasattr(rows, "__arrow_c_stream__"):
        return _arrow_stream(rows, place, folder)
    if isinstance(rows, str | bytes | Mapping) or not isinstance(rows, Iterable):
        raise RuleError(
            f"{place} is of type {type(rows).__name__}. Pass an iterable of mappings, an Arrow table or a data frame."
        )
    if inspect.isgenerator(rows) and inspect.getgeneratorstate(rows) != inspect.GEN_CREATED:
        raise SourceError(f"{place} is a generator that has been read already. Pass a new one, or a list.")
    return spooled(_iterate(rows, place), place, folder)


@contextmanager
def _blaming(place: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # The caller's own message may quote a connection string, so it is left to the chained exception.
        raise SourceError(f"{place} raised {type(error).__name__} while it was read. Fix it and try again.") from error


def _iterate(rows: Any, place: str) -> Iterator[object]:
    with _blaming(place):
        # Iterating a Django query would keep every row in it, and give the same rows to the next build.
        for row in rows.iterator() if hasattr(rows, "iterator") else rows:
            # A generator may fill one mapping again and again.
            yield dict(row) if hasattr(row, "keys") else row


@dataclass(frozen=True)
class _Table:
    table: pa.Table

    def columns(self) -> Sequence[str] | None:
        return self.table.column_names or None

    def batches(self, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
        return (plain_batch(batch, columns) for batch in self.table.to_batches(BATCH_ROWS))


def _from_pandas(frame: Any) -> pa.Table:
    """Column by column, because Arrow refuses a whole frame for one column of mixed types."""
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    arrays = []
    for _, series in frame.items():
        if series.dtype == "object":  # Arrow would move times of several zones into the first one's.
            arrays.append(texts(series.where(series.notna(), None).tolist()))
        else:
            arrays.append(pa.array(series, from_pandas=True))
    return pa.table(arrays, names=[str(name) for name in frame.columns])


@dataclass(frozen=True)
class _StreamFile:
    path: Path
    names: Sequence[str]

    def columns(self) -> Sequence[str] | None:
        return self.names

    def batches(self, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
        with pa.OSFile(str(self.path)) as file:
            yield from (plain_batch(batch, columns) for batch in pa.ipc.open_stream(file))


@contextmanager
def _arrow_stream(rows: object, place: str, folder: Path | None) -> Iterator[Reader]:
    with TemporaryDirectory(prefix="sitecanon-", dir=folder) as temporary:
        path = Path(temporary, "rows")
        with _blaming(place):
            stream = pa.RecordBatchReader.from_stream(rows)
            with pa.OSFile(str(path), "w") as file, pa.ipc.new_stream(file, stream.schema) as writer:
                for batch in stream:
                    writer.write_table(pa.table(batch), BATCH_ROWS)
        yield _StreamFile(path, stream.schema.names)
