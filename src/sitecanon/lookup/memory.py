"""Looking rows up in a source that is no database, by holding it in memory."""

import math
import threading
from array import array
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import reduce

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sitecanon.errors import SourceError
from sitecanon.lookup.cache import Loaded, RefreshingCache
from sitecanon.lookup.irregular import is_indexable
from sitecanon.rules.model import Rules
from sitecanon.rules.schema.sources import Source
from sitecanon.sources.columns import match_columns, place_of
from sitecanon.sources.readers import open_reader
from sitecanon.sources.replay import Replay
from sitecanon.sources.stamps import file_stamp, settled_file_stamp
from sitecanon.urls.cells import CellError, Row, cell
from sitecanon.urls.columns import Column, Probe

# The policy tests this many rows in less time than a further index takes to build and to ask.
_FEW_ROWS = 4
_CACHE_SECONDS = 10

_RowNumbers = NDArray[np.int64]


class _Index:
    """The hash of every key, sorted, beside its row's number: 16 bytes a key, where a dict would take over 100."""

    def __init__(self, column: Column, values: pa.ChunkedArray) -> None:
        """Index each of a column's `values` under all of its keys, skipping those that cannot be read."""
        hashes = array("q")
        numbers = array("q")
        stored = (value for chunk in values.chunks for value in chunk.to_pylist())
        for number, value in enumerate(stored):
            with suppress(CellError):  # An unreadable value names no page.
                for key in dict.fromkeys(column.keys(cell(value))):
                    hashes.append(hash(key))
                    numbers.append(number)
        order = np.argsort(hashes, kind="stable")
        self._hashes = np.asarray(hashes)[order]
        self._numbers = np.asarray(numbers)[order]

    def row_numbers(self, key: str) -> _RowNumbers:
        """Find the numbers of the rows that have a key with this hash, in ascending order."""
        start = self._hashes.searchsorted(hash(key), "left")
        end = self._hashes.searchsorted(hash(key), "right")
        return self._numbers[start:end]


class _IndexedRows:
    """A source's rows. A column is indexed when it is first asked about."""

    def __init__(self, table: pa.Table) -> None:
        self._table = table
        self._lock = threading.Lock()
        self.indexes: dict[Column, _Index] = {}

    def index(self, column: Column) -> _Index:
        if column not in self.indexes:
            with self._lock:
                if column not in self.indexes:
                    self.indexes[column] = _Index(column, self._table[column.name])
        return self.indexes[column]

    def rows(self, wanted: Sequence[Sequence[Probe]]) -> list[Row]:
        """Find at least the rows that satisfy a probe of each placeholder in `wanted`, building indexes as needed."""
        if not self._table.num_rows:
            return []
        if not wanted:
            return list(self._table.to_pylist())
        # The end of a path is the likeliest to name one row, and dates and lists are the slowest to index.
        *others, best = sorted(wanted, key=is_indexable)
        numbers = self._matching(best)
        for probes in reversed(others):
            if len(numbers) > _FEW_ROWS:
                numbers = _intersection(numbers, self._matching(probes))
        return [self._table.slice(number, 1).to_pylist()[0] for number in numbers.tolist()]

    def first_row(self) -> Row | None:
        return self._table.slice(0, 1).to_pylist()[0] if self._table.num_rows else None

    def _matching(self, probes: Sequence[Probe]) -> _RowNumbers:
        return reduce(np.union1d, (self.index(column).row_numbers(key) for column, key in probes))


def _intersection(one: _RowNumbers, other: _RowNumbers) -> _RowNumbers:
    """Intersect sorted arrays in a time that goes by the shorter one."""
    short, long = sorted((one, other), key=len)
    return short[long.searchsorted(short, "right") > long.searchsorted(short)]


def _cache_seconds(source: Source, passed: object) -> float:
    """Give the time for which a source is not read again. `passed` is the caller's object for it, if any."""
    if isinstance(passed, Replay | pa.Table):  # These never change.
        return math.inf
    if source.cache is not None:
        return source.cache
    return 0 if type(passed) in (list, tuple) else _CACHE_SECONDS  # Reading a plain list asks nothing of anyone.


class MemoryFinder:
    """The finder for a file, an API or a Python object, whose rows it holds in memory."""

    def __init__(self, rules: Rules, name: str, objects: Mapping[str, object]) -> None:
        """Choose when, and on which thread, the source is loaded. Nothing is read until the first look-up."""
        self._rules = rules
        self._name = name
        self._objects = objects
        source = rules.sources[name]
        is_passed = name in objects
        self._file = str(rules.folder / source.file) if source.file and not is_passed else None
        self._timeout = rules.database.lookup_timeout if source.api and not is_passed else math.inf
        keep = _cache_seconds(source, objects.get(name))
        on_caller = is_passed or not (source.file or source.api)
        self._cache = RefreshingCache(self._load_rows, keep, by_stamp=bool(self._file), on_caller=on_caller)
        self._latest = _IndexedRows(pa.table({}))

    def rows(self, wanted: Sequence[Sequence[Probe]]) -> list[Row]:
        return self._current_rows().rows(wanted)

    def first_row(self) -> Row | None:
        return self._current_rows().first_row()

    def check(self) -> None:
        self._current_rows()
        failure = self._cache.failure
        if failure:
            raise failure.with_traceback(None)

    def _current_rows(self) -> _IndexedRows:
        """Give the rows, loading them if that is due. Raise SourceError if the first load outlasts the timeout."""
        stamp = file_stamp(self._file) if self._file else None
        if self._file and stamp is None:
            return self._load_rows().value  # A file that is gone is a fault, and this names it.
        try:
            return self._cache.get(stamp, self._timeout)
        except TimeoutError:
            raise SourceError(
                f"{place_of(self._rules, self._name)}: still being read after {self._timeout:g} seconds."
                " Try again, or raise database.lookup_timeout."
            ) from None

    def _load_rows(self) -> Loaded[_IndexedRows]:
        """Read the whole source into memory, and index the columns that the previous rows had indexed."""
        stamp = settled_file_stamp(self._file) if self._file else None
        with open_reader(self._rules, self._name, self._objects) as reader:
            present = reader.columns()
            matched = match_columns(self._rules, self._name, present)
            wanted = list(matched.values()) or list(present or ())[:1]
            batches = [] if present is None else list(reader.batches(wanted))
        table = pa.Table.from_batches(batches).rename_columns(list(matched) or wanted) if batches else pa.table({})
        indexed = _IndexedRows(table)
        if table.num_rows:
            # A reload in the background leaves nothing for the next request to do.
            for column in list(self._latest.indexes):
                indexed.index(column)
            self._latest = indexed
        return Loaded(indexed, table.num_rows, stamp)
