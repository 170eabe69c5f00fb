"""Rows that can be read only once, kept in a temporary file so that they can be read as a table."""

import pickle
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa

from sitecanon.errors import SourceError
from sitecanon.sources.arrow import texts
from sitecanon.sources.naming import folded

_BATCH_ROWS = 8192


@dataclass(frozen=True)
class Spool:
    """Its columns are all the keys that any row has."""

    path: Path
    names: Mapping[str, str]
    """Each column's first spelling, by its folded name."""
    batch_count: int

    def columns(self) -> Sequence[str] | None:
        return list(self.names.values()) if self.names or self.batch_count else None

    def batches(self, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
        with self.path.open("rb") as file:
            for _ in range(self.batch_count):
                size, arrays = pickle.load(file)
                absent = pa.nulls(size, pa.string())
                yield pa.record_batch([arrays.get(folded(name), absent) for name in columns], names=list(columns))


@contextmanager
def spooled(rows: Iterable[object], place: str, folder: Path | None, header: Sequence[str] = ()) -> Iterator[Spool]:
    """`rows` holds mappings, or strings, which are the column `url`. `header` names columns that are known already."""
    with TemporaryDirectory(prefix="sitecanon-", dir=folder) as temporary:
        path, batch_count = Path(temporary, "rows"), 0
        names = {folded(name): name for name in header}
        mappings = _mappings(rows, place)
        try:
            with path.open("wb") as file:
                while chunk := list(islice(mappings, _BATCH_ROWS)):
                    pickle.dump((len(chunk), _arrays(chunk, names, place)), file)
                    batch_count += 1
        except OSError as error:
            raise SourceError(
                f"{place}: the rows could not be kept in {path.parent.parent} ({error.strerror}). Make room there,"
                " or set build.temp."
            ) from None
        yield Spool(path, names, batch_count)


def _mappings(rows: Iterable[object], place: str) -> Iterator[Mapping[object, object]]:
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


def _arrays(rows: list[Mapping[object, object]], names: dict[str, str], place: str) -> dict[str, pa.Array]:
    columns: dict[str, list[object]] = {}
    for key in dict.fromkeys(chain.from_iterable(rows)):
        name, values = folded(str(key)), [row.get(key) for row in rows]
        names.setdefault(name, str(key))
        if name in columns:
            values = [new if old is None else old for old, new in zip(columns[name], values, strict=True)]
        columns[name] = values
    arrays = {}
    for name, values in columns.items():
        try:
            arrays[name] = texts(values)
        except (ValueError, TypeError, RecursionError) as error:
            raise SourceError(
                f'{place}: column "{names[name]}" holds a value that has no text ({error}). Fix it, or leave it out.'
            ) from None
    return arrays
