"""Python objects as sources: iterables of mappings or objects, Arrow data and data frames."""

import inspect
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from sitecanon.errors import RuleError, SitecanonError, SourceError
from sitecanon.formats.tables.arrow import BATCH_ROWS, plain_batch, texts
from sitecanon.formats.tables.reader import Reader
from sitecanon.formats.tables.spool import Spool, spooled
from sitecanon.scratch import Scratch
from sitecanon.sources.replay import Replay, is_one_shot


def open_object(
    place: str, rows: Any, scratch: Scratch, attributes: Sequence[str] = ()
) -> AbstractContextManager[Reader]:
    """Open a reader of `rows`, which messages call `place`. `attributes` are read from rows that are not mappings."""
    if is_one_shot(rows):
        rows = Replay(rows, place, partial(spool_object, place, attributes=attributes), scratch)
    if isinstance(rows, Replay):
        return nullcontext(rows.spool(scratch))
    if hasattr(rows, "iloc") and hasattr(rows, "columns"):
        with reporting_user_errors(place):
            return nullcontext(_ArrowReader(_from_pandas(rows)))
    if isinstance(rows, pa.Table):
        return nullcontext(_ArrowReader(rows))
    return spool_object(place, rows, scratch, attributes)


def spool_object(place: str, rows: Any, scratch: Scratch, attributes: Sequence[str]) -> Spool:
    """Read `rows` to their end, into a spool."""
    # One column of a table or a data frame offers a stream too, but not one of rows.
    if isinstance(rows, pa.Array | pa.ChunkedArray):
        rows = rows.to_pylist()
    elif hasattr(rows, "to_list"):
        rows = rows.to_list()
    elif hasattr(rows, "__arrow_c_stream__"):
        return Spool(_arrow_batches(rows, place), scratch)
    if isinstance(rows, str | bytes | Mapping) or not isinstance(rows, Iterable):
        raise RuleError(
            f"{place} is of type {type(rows).__name__}. Pass an iterable of mappings, an Arrow table or a data frame."
        )
    if inspect.isgenerator(rows) and inspect.getgeneratorstate(rows) != inspect.GEN_CREATED:
        raise SourceError(f"{place} is a generator that has been read already. Pass a new one, or a list.")
    return spooled(_rows_as_dicts(rows, place, attributes), place, scratch)


@contextmanager
def reporting_user_errors(place: str) -> Iterator[None]:
    """Report an exception from the user's own code by its type and line. Its text may hold a password."""
    try:
        yield
    except SitecanonError:
        raise
    except Exception as error:
        raise SourceError(
            f"{place} raised {type(error).__name__}{_users_line(error)} while it was read. Fix it and try again."
        ) from error


def _users_line(error: Exception) -> str:
    """Write " at FILE, line N," for the traceback's last frame in the user's own code, or "" if it has none."""
    import sysconfig
    import traceback

    libraries = ("<", str(Path(__file__).parents[1]), *map(sysconfig.get_path, ("stdlib", "purelib", "platlib")))
    frames = traceback.extract_tb(error.__traceback__)
    user_frames = [frame for frame in frames if not frame.filename.startswith(libraries)]
    if not user_frames:
        return ""
    return f" at {user_frames[-1].filename}, line {user_frames[-1].lineno},"


def streamed(rows: Any) -> Iterator[Any]:
    """Iterate over rows, and over a Django queryset without filling its cache.

    Iterating the queryset itself would keep every row in it, and give the same rows to the next build.
    """
    # The size is Django's default, which it must be told where the queryset has `prefetch_related`.
    arguments = {"chunk_size": 2000} if hasattr(rows, "prefetch_related") else {}
    if hasattr(rows, "iterator"):
        yield from rows.iterator(**arguments)
    else:
        yield from rows


def _rows_as_dicts(rows: Any, place: str, attributes: Sequence[str]) -> Iterator[object]:
    """Yield mappings, a cursor's tuples and objects as dicts. Other built-in values, such as URLs, pass unchanged."""
    with reporting_user_errors(place):
        cursor_columns = [column[0] for column in getattr(rows, "description", None) or ()]
        for row in streamed(rows):
            if hasattr(row, "keys"):
                yield dict(row)  # A generator may fill one mapping again and again.
            elif type(row) is tuple and cursor_columns:
                yield dict(zip(cursor_columns, row, strict=True))
            elif hasattr(row, "_asdict") and not attributes:
                yield row._asdict()
            elif type(row).__module__ == "builtins":
                yield row
            else:
                yield _attributes(row, attributes)


def _attributes(row: object, names: Sequence[str]) -> dict[str, object]:
    # Asking the class first keeps an AttributeError within a property from passing for an empty value.
    values = {name: getattr(row, name) for name in names if hasattr(type(row), name) or hasattr(row, name)}
    return {name: value() if inspect.ismethod(value) else value for name, value in values.items()}


def _arrow_batches(rows: object, place: str) -> Iterator[pa.RecordBatch]:
    with reporting_user_errors(place):
        stream = pa.RecordBatchReader.from_stream(rows)
        yield pa.RecordBatch.from_pylist([], stream.schema)
        for batch in stream:
            yield from pa.table(batch).to_batches(BATCH_ROWS)


@dataclass(frozen=True)
class _ArrowReader:
    table: pa.Table

    def columns(self) -> Sequence[str] | None:
        return self.table.column_names or None

    def batches(self, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
        return (plain_batch(batch, columns) for batch in self.table.to_batches(BATCH_ROWS))


def _from_pandas(frame: Any) -> pa.Table:
    """Convert a data frame column by column, because Arrow refuses a whole frame for one column of mixed types."""
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    arrays = []
    for _, series in frame.items():
        if series.dtype == "object":  # Arrow would move times of several zones into the first one's.
            arrays.append(texts(series.where(series.notna(), None).tolist()))
        else:
            arrays.append(pa.array(series, from_pandas=True))
    return pa.table(arrays, names=[str(name) for name in frame.columns])
