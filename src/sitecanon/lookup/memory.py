"""Looking rows up in a source that is no database, by holding it in memory."""

import math
from array import array
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa

from sitecanon.errors import SourceError
from sitecanon.lookup.cache import SMALL_ROWS, RefreshingCache
from sitecanon.rules.model import Rules
from sitecanon.sources.naming import match_columns, place_of
from sitecanon.sources.readers import open_reader
from sitecanon.sources.stamps import file_stamp
from sitecanon.urls.cells import CellError, Row, cell
from sitecanon.urls.columns import Column, Probe


class _Index:
    """The hash of every key, sorted, beside its row's number: 16 bytes a key, where a dict would take over 100."""

    def __init__(self, column: Column, values: pa.ChunkedArray) -> None:
        hashes, numbers = array("q"), array("q")
        for number, value in enumerate(value for chunk in values.chunks for value in chunk.to_pylist()):
            with suppress(CellError):  # An unreadable value names no page.
                for key in column.keys(cell(value)):
                    hashes.append(hash(key))
                    numbers.append(number)
        order = np.argsort(hashes)
        self._hashes, self._numbers = np.asarray(hashes)[order], np.asarray(numbers)[order]

    def rows_of(self, key: str) -> list[int]:
        start, end = self._hashes.searchsorted(hash(key)), self._hashes.searchsorted(hash(key), "right")
        numbers: list[int] = self._numbers[start:end].tolist()
        return numbers


class _Rows:
    def __init__(self, table: pa.Table) -> None:
        self._table = table
        self._indexes: dict[Column, _Index] = {}

    def index(self, column: Column) -> _Index:
        if column not in self._indexes:
            self._indexes[column] = _Index(column, self._table[column.name])
        return self._indexes[column]

    def find(self, probes: Sequence[Probe]) -> list[Row]:
        if not self._table.num_rows:
            return []
        if not probes:
            return list(self._table.slice(0, SMALL_ROWS).to_pylist())
        numbers = {number for column, key in probes for number in self.index(column).rows_of(key)}
        return [self._table.slice(number, 1).to_pylist()[0] for number in sorted(numbers)]


class MemoryFinder:
    def __init__(self, rules: Rules, name: str, objects: Mapping[str, object]) -> None:
        self._rules, self._name, self._objects = rules, name, objects
        source, passed = rules.sources[name], objects.get(name)
        self._file = str(rules.folder / source.file) if source.file and name not in objects else None
        # An iterator gives its rows only once, and an Arrow table never changes.
        fixed = self._file or isinstance(passed, Iterator | pa.Table | pa.RecordBatchReader)
        self._keep = math.inf if fixed else source.cache
        self._timeout = rules.database.lookup_timeout if source.api and name not in objects else math.inf
        self._probed: dict[Column, None] = {}
        self._held: tuple[Hashable, RefreshingCache[_Rows]] = (
            None,
            RefreshingCache(self._load, self._keep, self._timeout),
        )
        self._spent = False
        self._once = isinstance(passed, Iterator | pa.RecordBatchReader)

    def find(self, probes: Sequence[Probe]) -> list[Row]:
        stamp, rows = self._held
        if self._file and (now := file_stamp(self._file)) != stamp:
            stamp, rows = self._held = now, RefreshingCache(self._load, self._keep)
        self._probed.update((column, None) for column, _ in probes)
        try:
            return rows.get().find(probes)
        except TimeoutError:
            raise SourceError(
                f"{place_of(self._rules, self._name)}: still being read after {self._timeout:g} seconds."
                " Try again, or raise database.lookup_timeout."
            ) from None

    def _load(self) -> tuple[_Rows, int]:
        if self._spent:  # What is left of it after a fault would pass for the whole.
            raise SourceError(f'source "{self._name}" is an iterator that has been read already. Pass a list.')
        self._spent = self._once
        with open_reader(self._rules, self._name, self._objects) as reader:
            present = reader.columns()
            matched = match_columns(self._rules, self._name, present)
            wanted = list(matched.values()) or list(present or ())[:1]
            batches = [] if present is None else list(reader.batches(wanted))
        table = pa.Table.from_batches(batches).rename_columns(list(matched) or wanted) if batches else pa.table({})
        rows = _Rows(table)
        # A reload in the background leaves nothing for the next request to do.
        for column in list(self._probed) if batches else ():
            rows.index(column)
        return rows, table.num_rows
