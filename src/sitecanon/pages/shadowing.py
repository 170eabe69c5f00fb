"""Who owns a URL that several patterns fit. A join settles most, and the policy decides those that `suspects` finds."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from sitecanon.pages.bulk_lookup import ROW_NUMBER, BulkLookup
from sitecanon.pages.overlap import Rivals
from sitecanon.pages.table import IDENTITY, IS_LIVE
from sitecanon.pages.workspace import Table, Workspace
from sitecanon.policy.locator import Locator
from sitecanon.policy.router import UrlPattern

_BATCH_SIZE = 50_000


def shadowed(workspace: Workspace, shared: Table, patterns: Sequence[UrlPattern], rivals: Rivals) -> Table:
    """Find the pages whose URL another live page has too, by a better pattern.

    That settles nothing where a still better pattern may lead back to the page as an alias, or is not final.
    """
    limits = [-1] * len(patterns)
    for number, others in rivals.items():
        same_route = (other for other in others if patterns[other].route is patterns[number].route)
        before_non_final = (other - 1 for other in others if not patterns[other].is_final)
        limits[number] = min([number, *same_route, *before_non_final])
    return workspace.save(
        "shadowed",
        f"""
        WITH best AS (SELECT host, path, min(pattern) AS best FROM {shared} WHERE {IS_LIVE} GROUP BY ALL)
        SELECT {IDENTITY}, 'shadowed' AS conflict FROM {shared} JOIN best USING (host, path)
        WHERE reason IS NULL AND best < pattern AND best <= {limits}[pattern + 1]""",
    )


def confirmed(workspace: Workspace, suspects: Table, lookup: BulkLookup, locator: Locator) -> Table:
    """Ask the policy who owns each suspect's URL, and save a table of their IDENTITY and `conflict`.

    The `conflict` is NULL where the owner is the page itself.
    """

    def conflict(page: dict[str, Any]) -> str | None:
        pattern = locator.router.patterns[page["pattern"]]
        route = pattern.route
        position = page["row_number"]
        owner = locator.owner(page["path"], pattern.origin)
        if owner is None or (owner.route, owner.locale, owner.number) != (route, pattern.locale, page["number"]):
            return "shadowed"
        is_same = owner.row is route.rows[position] if route.rows else owner.row[ROW_NUMBER] == position
        return None if is_same else "duplicate"

    table = workspace.name("confirmed")
    workspace.append(table, f"SELECT {IDENTITY}, NULL::VARCHAR AS conflict FROM {suspects} LIMIT 0")
    for chunk in workspace.stream(f"SELECT DISTINCT * FROM {suspects}"):
        for batch in chunk.combine_chunks().to_batches(_BATCH_SIZE):
            verdicts = lookup.call_for_each(conflict, batch.to_pylist())
            rows = [page | {"conflict": verdict} for page, verdict in verdicts]
            decided = pa.Table.from_pylist(rows, batch.schema.append(pa.field("conflict", pa.string())))
            workspace.append(table, f"SELECT {IDENTITY}, conflict FROM decided", decided=decided)
    return workspace.finish(table)
