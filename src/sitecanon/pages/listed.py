"""Reading the listed pages of a page table."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from sitecanon.pages.table import IS_LISTED, Pages
from sitecanon.pages.workspace import Workspace


def listed_chunks(workspace: Workspace, pages: Pages, columns: Sequence[str]) -> Iterator[Callable[[], pa.Table]]:
    """Each function reads a chunk, on any thread. `columns` are among those of `pages.saved`.

    Where no page has lost its URL to another, the saved files are read as they are. Arrow does that in a third of
    DuckDB's time.
    """
    listed = f"FROM {pages.table} WHERE {IS_LISTED}"
    counts = f"SELECT (SELECT count(*) {listed}), count(*) FROM {pages.saved} WHERE reason IS NULL"
    [(total, without_reason)] = workspace.fetch(counts)
    query = f"SELECT {', '.join(columns)} {listed}"
    if total != without_reason:
        return (partial(pa.table, chunk) for chunk in workspace.stream(query))
    schema = workspace.query(f"{query} LIMIT 0").schema
    return (partial(_read, file, schema) for file in workspace.files(pages.saved))


def _read(file: Path, schema: pa.Schema) -> pa.Table:
    with pq.ParquetFile(file, pre_buffer=False) as part:
        saved = part.read([name for name in part.schema_arrow.names if name in (*schema.names, "reason")], False)
    if saved["reason"].null_count < len(saved):
        saved = saved.filter(saved["reason"].is_null())
    present = saved.column_names
    return pa.table(
        [saved[f.name] if f.name in present else pa.nulls(len(saved), f.type) for f in schema], schema=schema
    )
