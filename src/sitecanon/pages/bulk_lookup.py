"""The policy's look-up during a build, which fetches the rows for many URLs at once."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import TypeVar

import pyarrow as pa

from sitecanon.pages.rows import SourceRows
from sitecanon.pages.sql.pieces import keys
from sitecanon.pages.workspace import Table, Workspace
from sitecanon.rules.model import Route
from sitecanon.urls.cells import Row
from sitecanon.urls.columns import Column, Probe

Item = TypeVar("Item")
Result = TypeVar("Result")

ROW_NUMBER = "\0row"
"""The key under which a looked-up row carries its position. No column has this name."""

_Index = tuple[SourceRows, tuple[Column, ...]]


def key_hash(keys: Iterable[str]) -> str:
    """SQL for the hash of some keys. Leading zeros do not count, since a request may put them before an id."""
    unpadded = (f", CASE WHEN prefix({key}, '0') THEN ltrim({key}, '0') ELSE {key} END" for key in keys)
    return f"hash(0{''.join(unpadded)})"


class BulkLookup:
    def __init__(self, workspace: Workspace, rows: Mapping[Route, SourceRows]) -> None:
        self._workspace, self._rows = workspace, rows
        self._indexes: dict[_Index, Table] = {}
        self._found: dict[_Index, dict[tuple[str, ...], list[Row]]] = {}
        self._missed: dict[_Index, set[tuple[str, ...]]] = {}
        self._misses = 0

    def index(self, route: Route, columns: tuple[Column, ...]) -> Table:
        """A table with a `key_hash` for each combination of those columns' keys, and the `row_number` that has it."""
        return self._index((self._rows[route], columns))

    def _index(self, index: _Index) -> Table:
        if index not in self._indexes:
            rows, columns = index
            rows.keep()
            query = rows.query()
            names = [query.let(f"unnest({keys(query, column)})") for column in columns]
            where = " AND ".join(f"{name} IS NOT NULL" for name in names) or "true"
            select = query.select({"row_number": "row_number", "key_hash": key_hash(names)}, where)
            self._indexes[index] = rows.derive("keys", select)
        return self._indexes[index]

    def find(self, route: Route, wanted: Sequence[Sequence[Probe]]) -> Sequence[Row]:
        """The policy's `FindRows`. It is right only within `each`."""
        rows: dict[object, Row] = {}
        for probes in product(*wanted):
            index, key = (self._rows[route], tuple(column for column, _ in probes)), tuple(key for _, key in probes)
            if key in self._found.get(index, ()):
                rows |= {row[ROW_NUMBER]: row for row in self._found[index][key]}
            else:
                self._missed.setdefault(index, set()).add(key)
                self._misses += 1
        return [rows[number] for number in sorted(rows)]  # type: ignore[type-var]

    def each(self, function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[tuple[Item, Result]]:
        """Call `function` on each item. Where it missed rows, fetch them in bulk and call it again."""
        while items:
            again = []
            for item in items:
                misses = self._misses
                result = function(item)
                if misses == self._misses:
                    yield item, result
                else:
                    again.append(item)
            for index, wanted in self._missed.items():
                self._found.setdefault(index, {}).update(self._fetch(index, list(wanted)))
            items, self._missed = again, {}
        self._found = {}

    def _fetch(self, index: _Index, wanted: list[tuple[str, ...]]) -> dict[tuple[str, ...], list[Row]]:
        rows, columns = index
        keys = {f"key_{n}": pa.array([key[n] for key in wanted], pa.string()) for n in range(len(columns))}
        hits = (
            f"SELECT DISTINCT position, row_number FROM wanted JOIN {self._index(index)} ON key_hash = {key_hash(keys)}"
        )
        table = self._workspace.query(
            f"SELECT position, source.* FROM ({hits}) JOIN {rows.keep()} AS source USING (row_number)",
            wanted=pa.table({"position": range(len(wanted)), **keys}),
        )
        found: dict[tuple[str, ...], list[Row]] = {key: [] for key in wanted}
        for position, *values in zip(*table.to_pydict().values(), strict=True):
            found[wanted[position]].append(dict(zip((ROW_NUMBER, *rows.columns), values, strict=True)))
        return found
