"""The rows of sources, as pieces that a query can take, and as look-ups for the policy."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from sitecanon.build.sql.pieces import keys
from sitecanon.build.sql.values import Value
from sitecanon.build.workspace import Workspace
from sitecanon.rules.model import Route
from sitecanon.scratch import literal
from sitecanon.sources.snapshot import Snapshot
from sitecanon.urls.cells import Row, cell
from sitecanon.urls.columns import Column, Probe

Item = TypeVar("Item")
Result = TypeVar("Result")

ROW_NUMBER = "\0row"
"""The key under which a looked-up row carries its position. No column has this name."""

_MAX_PIECE_ROWS = 200_000
_UNPROBED_ROWS = 1000


class Feed:
    """The rows of one source, or the literal rows of one route. Columns are renamed `c0`, `c1` and so on."""

    def __init__(
        self, workspace: Workspace, name: str, names: Sequence[str], batches: Iterable[pa.RecordBatch]
    ) -> None:
        self.name = name
        self.values: dict[str, Value] = {}
        self._workspace, self._names, self._batches = workspace, names, batches
        self._file = workspace.folder / f"rows-{id(self)}.parquet"
        self._keys: dict[Column, str] = {}

    def pieces(self, keep: bool) -> Iterator[pa.Table]:
        """Read the source, which can be done once. `keep` also saves it for look-ups."""
        writer = None
        try:
            for piece in self._pieces():
                if keep:
                    writer = writer or pq.ParquetWriter(self._file, piece.schema, compression="lz4")
                    writer.write_table(piece)
                yield piece
        finally:
            if writer:
                writer.close()

    def _pieces(self) -> Iterator[pa.Table]:
        waiting: list[pa.RecordBatch] = []
        done = 0
        for batch in chain(self._batches, [None]):
            if batch is not None:
                waiting.append(batch)
            rows = sum(held.num_rows for held in waiting)
            full = rows >= _MAX_PIECE_ROWS or sum(held.nbytes for held in waiting) > self._workspace.piece_bytes // 3
            if full or (batch is None and (rows or not done)):
                columns = (
                    pa.Table.from_batches(waiting).columns
                    if waiting
                    else [pa.array([], pa.string())] * len(self._names)
                )
                self.values = {
                    name: Value(name, f"c{index}", pa.types.is_integer(column.type))
                    for index, (name, column) in enumerate(zip(self._names, columns, strict=True))
                }
                filled = {
                    value.sql: column if value.is_integer or not column.null_count else column.fill_null("")
                    for value, column in zip(self.values.values(), columns, strict=True)
                }
                yield pa.table({"row_number": np.arange(done, done + rows), **filled})
                waiting, done = [], done + rows

    @property
    def table(self) -> str:
        """The kept rows. A source that no listed route needed is read now."""
        if not self._file.exists():
            for _ in self.pieces(keep=True):
                pass
        return self._workspace.parquet(self._file.name)

    def keys(self, column: Column) -> str:
        """A table of the column's keys, each with its `row_number`."""
        if column not in self._keys:
            table, file = self.table, self._file.with_suffix(f".keys{len(self._keys)}")
            query = f"SELECT row_number, unnest({keys(self._workspace, column, self.values)}) AS key FROM {table}"
            with self._workspace.cursor() as cursor:
                cursor.execute(f"COPY ({query}) TO {literal(str(file))} (FORMAT parquet)")
            self._keys[column] = self._workspace.parquet(file.name)
        return self._keys[column]

    def find(self, column: Column | None, wanted: Iterable[str]) -> Iterator[tuple[str, Row]]:
        """Each of the `wanted` keys with each row that has it. With no column, the first rows under the key ''."""
        if column is None:
            query = f"SELECT '' AS key, * FROM {self.table} LIMIT {_UNPROBED_ROWS}"
        else:
            named = f"SELECT * FROM {self.keys(column)} SEMI JOIN wanted USING (key)"
            query = f"SELECT * FROM ({named}) JOIN {self.table} USING (row_number)"
        found = self._workspace.query(query, wanted=pa.table({"key": pa.array(wanted, pa.string())}))
        for row in found.to_pylist():
            yield row["key"], {ROW_NUMBER: row["row_number"], **{name: row[v.sql] for name, v in self.values.items()}}


class Feeds:
    """Every route's feed, and a look-up over them that fetches rows for many URLs at once."""

    def __init__(self, workspace: Workspace, snapshot: Snapshot) -> None:
        self._workspace, self._snapshot = workspace, snapshot
        self._feeds: dict[str, Feed] = {}
        self._found: dict[tuple[Feed, Column | None], dict[str, list[Row]]] = {}
        self._missed: dict[tuple[Feed, Column | None], set[str]] = {}
        self._misses = 0

    def source(self, name: str) -> Feed:
        if name not in self._feeds:
            snapshot = self._snapshot
            self._feeds[name] = Feed(
                self._workspace, f'source "{name}"', snapshot.columns(name), snapshot.batches(name)
            )
        return self._feeds[name]

    def of(self, route: Route) -> Feed:
        if route.source:
            return self.source(route.source)
        name = f"routes.{route.name}.values"
        if name not in self._feeds:
            rows = route.rows or ()
            names = list(route.rule.values or [""])
            batch = pa.record_batch({n: pa.array([cell(row.get(n)) for row in rows], pa.string()) for n in names})
            self._feeds[name] = Feed(self._workspace, name, names, [batch])
        return self._feeds[name]

    def lookup(self, route: Route, probes: Sequence[Probe]) -> Sequence[Row]:
        """The policy's `Lookup`. It is right only within `settle`."""
        rows: dict[object, Row] = {}
        asked: Sequence[tuple[Column | None, str]] = probes or [(None, "")]
        for column, key in asked:
            place = self.of(route), column
            if key in self._found.get(place, ()):
                rows |= {row[ROW_NUMBER]: row for row in self._found[place][key]}
            else:
                self._missed.setdefault(place, set()).add(key)
                self._misses += 1
        return list(rows.values())

    def settle(self, function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[tuple[Item, Result]]:
        """Call `function` on each item until every look-up that it makes has been fetched, in bulk."""
        while items:
            unsettled = []
            for item in items:
                misses = self._misses
                result = function(item)
                if misses == self._misses:
                    yield item, result
                else:
                    unsettled.append(item)
            for (feed, column), wanted in self._missed.items():
                found = self._found.setdefault((feed, column), {})
                found |= {key: [] for key in wanted}
                for key, row in feed.find(column, list(wanted)):
                    found[key].append(row)
            items, self._missed = unsettled, {}
        self._found = {}
