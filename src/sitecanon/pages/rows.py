"""A source's rows as chunks of text, and the tables that queries make of them."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sitecanon.errors import SourceError
from sitecanon.pages.sql.query import RowQuery
from sitecanon.pages.workspace import Table, Workspace
from sitecanon.sources.columns import PLACEHOLDER
from sitecanon.urls.cells import CellError, Row, cell

# Bounds what a chunk of narrow rows grows to, once each has its pages.
_MAX_CHUNK_ROWS = 300_000


class SourceRows:
    """One source, or the literal rows of one route. It can be read once, or any number of times after `keep`."""

    def __init__(
        self, workspace: Workspace, place: str, columns: Sequence[str], batches: Iterable[pa.RecordBatch]
    ) -> None:
        """`place` is what messages call the source. Each of the `batches` has the `columns`, in that order."""
        self.place, self.columns = place, columns
        self._workspace, self._batches = workspace, batches
        self._kept: Table | None = None

    def query(self) -> RowQuery:
        return RowQuery(self._workspace, self.columns)

    def keep(self) -> Table:
        """Read the source now, into a table with the columns that a `RowQuery` reads."""
        if self._kept is None:
            self._kept = self.derive("rows", "FROM rows")
        return self._kept

    def first_row(self) -> Row | None:
        rows = self._workspace.fetch(f"SELECT * EXCLUDE (row_number) FROM {self.keep()} WHERE row_number = 0")
        return dict(zip(self.columns, rows[0], strict=True)) if rows else None

    def derive(self, stem: str, query: str) -> Table:
        """Run the query on each chunk, and give a table of all the results."""
        self.append_to(table := self._workspace.name(stem), [query])
        return self._workspace.finish(table)

    def _read(self) -> Iterator[pa.Table]:
        done = 0
        # Each query is planned anew for each chunk. These can be large, because their results are saved in pieces.
        for chunk in self._workspace.chunks(map(_as_text, self._batches), times=2):
            yield chunk.add_column(0, "row_number", pa.array(np.arange(done, done := done + len(chunk))))
            self._workspace.progress("Reading rows", done, None)

    def append_to(self, table: Table, queries: Sequence[str]) -> None:
        """Run each query on each chunk, and add the results to `table`."""
        workspace = self._workspace
        chunks = workspace.stream(f"FROM {self._kept}") if self._kept else self._read()

        def run(chunk: pa.Table) -> bool:
            with self._locating_faults(chunk):
                for query in queries:
                    workspace.append(table, query, rows=chunk)
            return True

        if not list(
            workspace.map(run, chain.from_iterable(map(_in_equal_parts, chunks)))
        ):  # An empty table has columns too.
            no_rows = {f"c{n}": pa.array([], pa.string()) for n in range(len(self.columns))}
            run(pa.table({"row_number": pa.array([], pa.int64()), **no_rows}))

    @contextmanager
    def _locating_faults(self, chunk: pa.Table) -> Iterator[None]:
        try:
            yield
        except CellError as fault:
            row = ""
            if (position := pc.index(chunk[f"c{self.columns.index(fault.column)}"], fault.text).as_py()) >= 0:
                number, *values = chunk.slice(position, 1).to_pylist()[0].values()
                named = f" (id {values[self.columns.index('id')]})" if "id" in self.columns else ""
                row = f", row {number + 1:,}{named}"
            raise SourceError(f"{self.place}{row}: {fault}") from None


def literal_rows(workspace: Workspace, place: str, rows: Sequence[Row]) -> SourceRows:
    columns = {name: [cell(row[name]) for row in rows] for name in rows[0]} or {PLACEHOLDER: [""]}
    return SourceRows(workspace, place, list(columns), [pa.record_batch(columns)])


def _in_equal_parts(chunk: pa.Table) -> Iterator[pa.Table]:
    parts = -(-len(chunk) // _MAX_CHUNK_ROWS)
    return (chunk[start:end] for start, end in pairwise([0, *(len(chunk) * (n + 1) // parts for n in range(parts))]))


def _as_text(batch: pa.RecordBatch) -> pa.RecordBatch:
    texts = (column.cast(pa.string()) for column in batch.columns)
    return pa.record_batch({f"c{n}": text.fill_null("") if text.null_count else text for n, text in enumerate(texts)})
