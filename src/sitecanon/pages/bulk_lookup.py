"""The policy's look-up during a build, which fetches the rows for many URLs at once."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import TypeVar

import pyarrow as pa

from sitecanon.pages.rows import SourceRows
from sitecanon.pages.sql.pieces import keys
from sitecanon.pages.workspace import Table, Workspace
from sitecanon.policy.decision import Decision
from sitecanon.policy.policy import Policy
from sitecanon.rules.model import Route, Rules
from sitecanon.urls.cells import Row
from sitecanon.urls.columns import Column, Probe

Item = TypeVar("Item")
Result = TypeVar("Result")

ROW_NUMBER = "\0row"
"""The key under which a looked-up row carries its position. No column has this name."""

_Index = tuple[SourceRows, tuple[Column, ...]]


def key_hash(keys: Iterable[str]) -> str:
    """Write SQL for the hash of some keys. Leading zeros do not count, since a request may put them before an id."""
    unpadded = (f", CASE WHEN prefix({key}, '0') THEN ltrim({key}, '0') ELSE {key} END" for key in keys)
    return f"hash(0{''.join(unpadded)})"


class BulkLookup:
    """A look-up that notes the keys which it misses, so that `call_for_each` can fetch their rows in one query."""

    def __init__(self, workspace: Workspace, rows: Mapping[Route, SourceRows]) -> None:
        self._workspace = workspace
        self._rows = rows
        self._indexes: dict[_Index, Table] = {}
        self._fetched: dict[_Index, dict[tuple[str, ...], list[Row]]] = {}
        self._missed: dict[_Index, set[tuple[str, ...]]] = {}
        self._miss_count = 0

    def index(self, route: Route, columns: tuple[Column, ...]) -> Table:
        """Give a table of the `key_hash` of each combination of those columns' keys, with its `row_number`."""
        return self._index_table((self._rows[route], columns))

    def _index_table(self, index: _Index) -> Table:
        """Give the table of key hashes for some columns of a source. The first call saves the source and builds it."""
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
        """Find the fetched rows that match, as the policy's `FindRows`, and note each key that is not yet fetched.

        The result is right only within `call_for_each`.
        """
        rows: dict[object, Row] = {}
        for probes in product(*wanted):
            index = self._rows[route], tuple(column for column, _ in probes)
            key = tuple(value for _, value in probes)
            if key in self._fetched.get(index, ()):
                rows |= {row[ROW_NUMBER]: row for row in self._fetched[index][key]}
            else:
                self._missed.setdefault(index, set()).add(key)
                self._miss_count += 1
        return [rows[number] for number in sorted(rows)]  # type: ignore[type-var]

    def call_for_each(self, function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[tuple[Item, Result]]:
        """Call `function` on each item. Where it missed rows, fetch them in bulk and call it again."""
        while items:
            retries = []
            for item in items:
                misses_before = self._miss_count
                result = function(item)
                if self._miss_count == misses_before:
                    yield item, result
                else:
                    retries.append(item)
            for index, wanted in self._missed.items():
                self._fetched.setdefault(index, {}).update(self._fetch_rows(index, list(wanted)))
            self._missed = {}
            items = retries
        self._fetched = {}

    def _fetch_rows(self, index: _Index, wanted: list[tuple[str, ...]]) -> dict[tuple[str, ...], list[Row]]:
        """Fetch, in one query, the rows whose key hash is that of each `wanted` key. A key with no row gets []."""
        rows, columns = index
        key_columns = {f"key_{n}": pa.array([key[n] for key in wanted], pa.string()) for n in range(len(columns))}
        join = f"wanted JOIN {self._index_table(index)} ON key_hash = {key_hash(key_columns)}"
        hits = f"SELECT DISTINCT position, row_number FROM {join}"
        table = self._workspace.query(
            f"SELECT position, source.* FROM ({hits}) JOIN {rows.keep()} AS source USING (row_number)",
            wanted=pa.table({"position": range(len(wanted)), **key_columns}),
        )
        rows_by_key: dict[tuple[str, ...], list[Row]] = {key: [] for key in wanted}
        for position, *values in zip(*table.to_pydict().values(), strict=True):
            row = dict(zip((ROW_NUMBER, *rows.columns), values, strict=True))
            rows_by_key[wanted[position]].append(row)
        return rows_by_key


@dataclass(frozen=True)
class BulkPolicy:
    """A site's policy, bound to a bulk look-up and to the site's origin."""

    policy: Policy
    lookup: BulkLookup
    origin: str

    @property
    def rules(self) -> Rules:
        return self.policy.rules

    def decide(self, url: str) -> Decision:
        """Decide one URL. The decision is right only within `lookup.call_for_each`."""
        return self.policy.decide(url, self.lookup.find, self.origin)

    def decide_all(self, urls: Sequence[str]) -> dict[str, Decision]:
        return dict(self.lookup.call_for_each(self.decide, urls))
