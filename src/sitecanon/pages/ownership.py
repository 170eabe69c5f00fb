"""Finding the pages that share a URL, and which of one pattern's rows owns it."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa

from sitecanon.pages.buckets import Buckets
from sitecanon.pages.table import IDENTITY, IS_LIVE, UNGROUPED
from sitecanon.pages.workspace import Table, Workspace

_BYTES_PER_HASH = 8
_HASHED = pa.schema({"url_hash": pa.uint64(), "pattern": pa.int32()})
"""A page claims a URL only if it has both."""


def sharing_a_url(workspace: Workspace, pages: Table, saved: Table) -> Table:
    """Find the pages whose URL another page may have too, trailing slash aside. `pages` is the view of `saved`."""
    repeated = _repeated_hashes(workspace, saved)
    if workspace.is_empty(repeated):
        return workspace.save("shared", f"FROM {pages} LIMIT 0")
    return workspace.save("shared", f"FROM {pages} SEMI JOIN {repeated} USING (url_hash) WHERE pattern IS NOT NULL")


def _repeated_hashes(workspace: Workspace, saved: Table) -> Table:
    """Find each `url_hash` that occurs more than once, by sorting, which takes a quarter of a GROUP BY's time."""
    [(count,)] = workspace.fetch(f"SELECT count(*) FROM {saved}")
    ranges = count * _BYTES_PER_HASH // workspace.chunk_bytes + 1
    starts = np.array([2**64 * number // ranges for number in range(1, ranges)], np.uint64)
    buckets = Buckets(workspace.folder / workspace.name("hashes"))
    table = workspace.name("repeated")

    def sorted_hashes(read: Callable[[], pa.Table | pa.RecordBatch]) -> np.ndarray:
        return np.sort(read().drop_null()["url_hash"].to_numpy())

    for values in workspace.map(sorted_hashes, workspace.saved_chunks(saved, _HASHED)):
        buckets.add(pa.record_batch({"url_hash": values}), values.searchsorted(starts).tolist())
    workspace.append(table, f"SELECT url_hash FROM {saved} LIMIT 0")
    for values in workspace.map(sorted_hashes, buckets.in_order()):
        repeats = values[1:][values[1:] == values[:-1]]
        if len(repeats):
            workspace.append(table, "FROM repeats", repeats=pa.table({"url_hash": repeats}))
    return workspace.finish(table)


def duplicates(workspace: Workspace, pages: Table, shared: Table, spared: Sequence[int] = ()) -> Table:
    """Find the pages that lose their URL to another row of the same pattern. Give their IDENTITY and `conflict`.

    Of the rows that spell one URL by one pattern, the first by `Page.precedence` owns it, even if it is excluded. The
    others lose their later pages too, apart from those of the `spared` patterns, which are URLs in their own right.
    """
    if workspace.is_empty(shared):
        return shared  # No rows, without the cost of planning the query.
    losers = f"""
        SELECT route, locale, row_number FROM {shared} WHERE number = 1
        QUALIFY row_number() OVER (
            PARTITION BY host, path, pattern
            ORDER BY ({IS_LIVE}) DESC, order_number, order_text, reason IS NULL, last_number DESC,
                     prefix(group_key, '{UNGROUPED}') DESC NULLS FIRST, length(group_key), group_key, locale,
                     CASE WHEN last_number > 1 THEN row_number END, lastmod DESC, extensions, row_number) > 1"""
    lost = f"FROM {pages} SEMI JOIN ({losers}) USING (route, locale, row_number) WHERE pattern NOT IN {[-1, *spared]}"
    return workspace.save("duplicates", f"SELECT {IDENTITY}, 'duplicate' AS conflict {lost}")


def with_conflicts(workspace: Workspace, pages: Table, conflicts: Sequence[Table]) -> Table:
    """Add the column `conflict` to the pages. Where several of the `conflicts` name a page, the first counts."""
    ranked = [
        f"SELECT *, {n} AS rank FROM {table}" for n, table in enumerate(conflicts) if not workspace.is_empty(table)
    ]
    if not ranked:
        return workspace.view("owned", f"SELECT *, NULL::VARCHAR AS conflict FROM {pages}")
    union = " UNION ALL ".join(ranked)
    first = workspace.save(
        "conflicts", f"SELECT {IDENTITY}, arg_min_null(conflict, rank) AS conflict FROM ({union}) GROUP BY ALL"
    )
    return workspace.view("owned", f"FROM {pages} LEFT JOIN {first} USING ({IDENTITY})")
