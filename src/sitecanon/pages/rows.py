"""A source's rows as chunks of text, and the tables that queries make of them."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, pairwise
from math import ceil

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
        """Wrap `batches`, each of which has the `columns` in that order. `place` is what messages call the source."""
        self.place = place
        self.columns = columns
        self._workspace = workspace
        self._batches = batches
        self._kept: Table | None = None

    def query(self) -> RowQuery:
        return RowQuery(self._workspace, self.columns)

    def keep(self) -> Table:
        """Save the source's rows on the first call, and give their table, with the columns that `RowQuery` reads."""
        if self._kept is None:
            self._kept = self.derive("rows", "FROM rows")
        return self._kept

    def first_row(self) -> Row | None:
        rows = self._workspace.fetch(f"SELECT * EXCLUDE (row_number) FROM {self.keep()} WHERE row_number = 0")
        return dict(zip(self.columns, rows[0], strict=True)) if rows else None

    def derive(self, stem: str, query: str) -> Table:
        """Run the query on each chunk, and give a table of all the results."""
        table = self._workspace.name(stem)
        self.append_to(table, [query])
        return self._workspace.finish(table)

    def _read_chunks(self) -> Iterator[pa.Table]:
        """Consume the source's batches as chunks of text with a `row_number`, and report progress."""
        done = 0
        # Each query is planned anew for each chunk. These can be large, because their results are saved in pieces.
        for chunk in self._workspace.chunks(map(_as_text, self._batches), times=2):
            start = done
            done += len(chunk)
            yield chunk.add_column(0, "row_number", pa.array(np.arange(start, done)))
            self._workspace.progress("Reading rows", done, None)

    def append_to(self, table: Table, queries: Sequence[str]) -> None:
        """Run each query on each chunk, and add the results to `table`."""
        workspace = self._workspace
        chunks = workspace.stream(f"FROM {self._kept}") if self._kept else self._read_chunks()

        def run(chunk: pa.Table) -> None:
            with self._locating_faults(chunk):
                for query in queries:
                    workspace.append(table, query, rows=chunk)

        parts = chain.from_iterable(map(_in_equal_parts, chunks))
        parts_run = len(list(workspace.map(run, parts)))
        if not parts_run:  # An empty table has columns too.
            no_rows = {f"c{n}": pa.array([], pa.string()) for n in range(len(self.columns))}
            run(pa.table({"row_number": pa.array([], pa.int64()), **no_rows}))

    @contextmanager
    def _locating_faults(self, chunk: pa.Table) -> Iterator[None]:
        """Turn a `CellError` into a `SourceError` that names the source, and the row if `chunk` has it."""
        try:
            yield
        except CellError as fault:
            row = ""
            faulty_column = chunk[f"c{self.columns.index(fault.column)}"]
            position = pc.index(faulty_column, fault.text).as_py()
            if position >= 0:
                number, *values = chunk.slice(position, 1).to_pylist()[0].values()
                row_id = f" (id {values[self.columns.index('id')]})" if "id" in self.columns else ""
                row = f", row {number + 1:,}{row_id}"
            raise SourceError(f"{self.place}{row}: {fault}") from None


def literal_rows(workspace: Workspace, place: str, rows: Sequence[Row]) -> SourceRows:
    columns = {name: [cell(row[name]) for row in rows] for name in rows[0]} or {PLACEHOLDER: [""]}
    return SourceRows(workspace, place, list(columns), [pa.record_batch(columns)])


def _in_equal_parts(chunk: pa.Table) -> Iterator[pa.Table]:
    parts = ceil(len(chunk) / _MAX_CHUNK_ROWS)
    ends = [len(chunk) * (n + 1) // parts for n in range(parts)]
    return (chunk[start:end] for start, end in pairwise([0, *ends]))


def _as_text(batch: pa.RecordBatch) -> pa.RecordBatch:
    texts = (column.cast(pa.string()) for column in batch.columns)
    return pa.record_batch({f"c{n}": text.fill_null("") if text.null_count else text for n, text in enumerate(texts)})
