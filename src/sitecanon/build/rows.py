"""The rows of a source, as pieces that a query can take."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from sitecanon.build.parquet import parquet_writer
from sitecanon.build.sql.pieces import keys
from sitecanon.build.sql.values import Value
from sitecanon.build.workspace import Workspace
from sitecanon.quoting import literal
from sitecanon.urls.cells import Row
from sitecanon.urls.columns import Column

ROW_NUMBER = "\0row"
"""The key under which a looked-up row carries its position. No column has this name."""

_MAX_PIECE_ROWS = 300_000
_UNPROBED_ROWS = 1000


@dataclass(frozen=True)
class Piece:
    """Rows with a `row_number`, and the source's columns renamed `c0`, `c1` and so on."""

    table: pa.Table
    names: Sequence[str]

    @property
    def values(self) -> dict[str, Value]:
        types = self.table.schema.types[1:]
        return {name: Value(name, f"c{i}", pa.types.is_integer(types[i])) for i, name in enumerate(self.names)}

    def typed(self) -> "Piece":
        """The same values, in the forms that SQL reads fastest."""
        return Piece(pa.table(list(map(_typed, self.table.columns)), self.table.column_names), self.names)

    def as_text(self) -> pa.Table:
        texts = [column.cast(pa.string()).fill_null("") for column in self.table.columns[1:]]
        return pa.table([self.table["row_number"], *texts], self.table.column_names)


def _typed(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Text becomes integers where every value is one, written in the usual way."""
    if not pa.types.is_string(column.type):
        return column
    # A failing cast is slow, and one digit is a flag, which SQL compares as quickly as it is.
    if len(column) and len(last := column[-1].as_py() or "") > 1 and last.isdigit():
        with suppress(pa.ArrowInvalid):
            if (numbers := column.cast(pa.int64())).cast(pa.string()).equals(column):
                return numbers
    return column.fill_null("") if column.null_count else column


class Feed:
    """One source, or the literal rows of one route."""

    def __init__(
        self, workspace: Workspace, name: str, names: Sequence[str], batches: Iterable[pa.RecordBatch]
    ) -> None:
        self.name = name
        self._workspace, self._names, self._batches = workspace, names, batches
        self._kept_values: Mapping[str, Value] = {name: Value(name, f"c{i}") for i, name in enumerate(names)}
        self._file = workspace.folder / f"rows-{id(self)}.parquet"
        self._keys: dict[Column, str] = {}

    def pieces(self, keep: bool) -> Iterator[Piece]:
        """Read the source, which can be done once. There is always a piece. `keep` also saves it for look-ups."""
        with ExitStack() as stack:
            writer, done = None, 0
            for columns in self._gathered():
                rows = np.arange(done, done := done + len(columns[0]))
                named = {f"c{index}": column for index, column in enumerate(columns)}
                piece = Piece(pa.table({"row_number": rows, **named}), self._names)
                if keep:
                    text = piece.as_text()
                    writer = writer or stack.enter_context(
                        parquet_writer(self._file, text.schema, use_dictionary=False)
                    )
                    writer.write_table(text)
                yield piece

    def _gathered(self) -> Iterator[list[pa.ChunkedArray]]:
        waiting: list[pa.RecordBatch] = []
        for batch in self._batches:
            if waiting and (batch.schema != waiting[0].schema or self._is_full(waiting)):
                yield pa.Table.from_batches(waiting).columns
                waiting = []
            waiting.append(batch)
        yield (
            pa.Table.from_batches(waiting).columns
            if waiting
            else [pa.chunked_array([], pa.string())] * len(self._names)
        )

    def _is_full(self, batches: list[pa.RecordBatch]) -> bool:
        rows, size = sum(batch.num_rows for batch in batches), sum(batch.nbytes for batch in batches)
        return bool(rows >= _MAX_PIECE_ROWS or size > self._workspace.piece_bytes * 3 // 4)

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
            query = f"SELECT row_number, unnest({keys(self._workspace, column, self._kept_values)}) AS key FROM {table}"
            with self._workspace.cursor() as cursor:
                cursor.execute(f"COPY ({query}) TO {literal(str(file))} (FORMAT parquet)")
            self._keys[column] = self._workspace.parquet(file.name)
        return self._keys[column]

    def find(self, column: Column | None, wanted: Sequence[str]) -> Iterator[tuple[str, Row]]:
        """Each of the `wanted` keys with each row that has it. With no column, the first rows under the key ''."""
        if column is None:
            query = f"SELECT '' AS key, * FROM {self.table} LIMIT {_UNPROBED_ROWS}"
        else:
            named = f"SELECT * FROM {self.keys(column)} SEMI JOIN wanted USING (key)"
            query = f"SELECT * FROM ({named}) JOIN {self.table} USING (row_number) ORDER BY row_number"
        for row in self._workspace.query(query, wanted=pa.table({"key": pa.array(wanted, pa.string())})).to_pylist():
            yield row["key"], {ROW_NUMBER: row["row_number"], **{n: row[v.sql] for n, v in self._kept_values.items()}}
