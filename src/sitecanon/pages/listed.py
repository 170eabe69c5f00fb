"""Reading the listed pages of a page table."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import pyarrow as pa

from sitecanon.pages.table import IS_LISTED, Pages
from sitecanon.pages.workspace import Workspace


def listed_chunks(
    workspace: Workspace, pages: Pages, columns: Sequence[str], total: int
) -> Iterator[Callable[[], pa.Table]]:
    """Give a function for each chunk of the listed pages, which reads that chunk on any thread.

    `total` is the number of listed pages, and `columns` are among those of `pages.saved`. Where no page has lost its
    URL to another, the saved files are read as they are. Arrow does that in a third of DuckDB's time.
    """
    [(without_reason,)] = workspace.fetch(f"SELECT count(*) FROM {pages.saved} WHERE reason IS NULL")
    query = f"SELECT {', '.join(columns)} FROM {pages.table} WHERE {IS_LISTED}"
    if total != without_reason:
        return (partial(pa.table, chunk) for chunk in workspace.stream(query))
    schema = workspace.query(f"{query} LIMIT 0").schema.append(pa.field("reason", pa.string()))
    return (partial(_without_reason, read) for read in workspace.saved_chunks(pages.saved, schema))


def _without_reason(read: Callable[[], pa.Table]) -> pa.Table:
    pages = read()
    reasons = pages["reason"]
    pages = pages.drop_columns("reason")
    return pages if reasons.null_count == len(pages) else pages.filter(reasons.is_null())
