"""Where each old URL's chain of redirects ends. Joins follow the chains, and the policy decides the unsettled ends."""

from dataclasses import dataclass

import pyarrow as pa

from sitecanon.pages.bulk_lookup import BulkPolicy
from sitecanon.pages.table import IS_LIVE, PageLayout, is_on_another_site
from sitecanon.pages.workspace import Table, Workspace
from sitecanon.policy.redirects import MAX_REDIRECTS

_IS_LIVE_OWNER = f"pattern IS NOT NULL AND conflict IS NULL AND {IS_LIVE}"
_BATCH_SIZE = 20_000
_JUDGED = pa.schema(
    {"end_key": pa.uint64(), "last_step": pa.int32(), "verdict": pa.string(), "further_steps": pa.int32()}
)

# A hop is an old URL with a single target. A walk follows hops from an old URL, for at most one step too many.
_WALKS = f"""
WITH RECURSIVE walks(url_key, end_key, steps) AS (
    SELECT DISTINCT url_key, url_key, 0 FROM {{indirect}}
    UNION ALL
    SELECT walks.url_key, target_key, steps + 1 FROM walks JOIN {{hops}} AS hops ON hops.url_key = end_key
    WHERE steps <= {MAX_REDIRECTS})
SELECT url_key, arg_max(end_key, steps) AS end_key, max(steps) AS steps FROM walks GROUP BY url_key
"""


@dataclass(frozen=True)
class RedirectChains:
    workspace: Workspace
    policy: BulkPolicy
    layout: PageLayout

    def indirect(self, pages: Table) -> Table:
        """Find the old URLs whose target is neither a live page's own URL nor on another site.

        Each has its `origin`, `path` and `target`; `url_key` and `end_key`, the hashes of its URL and of its chain's
        last; and `dead_end`, as its `Decision` has it.
        """
        workspace = self.workspace
        live = f"SELECT hash(origin || path) FROM {pages} WHERE {_IS_LIVE_OWNER}"
        keys = "hash(origin || path) AS url_key, hash(target) AS target_key"
        indirect = workspace.save(
            "indirect",
            f"""SELECT origin, path, target, {keys} FROM {pages}
                WHERE reason = 'redirect' AND ({is_on_another_site("target", self.layout)}) IS NOT true
                    AND target_key NOT IN ({live})""",
        )
        # A live page wins at its own URL. Where rows disagree about an old URL, the policy chooses among them.
        hops = workspace.save(
            "hops",
            f"""SELECT url_key, min(target_key) AS target_key
                FROM (SELECT reason, target, {keys} FROM {pages} WHERE pattern IS NULL AND path IS NOT NULL)
                WHERE url_key NOT IN ({live}) AND EXISTS (FROM {indirect}) GROUP BY url_key
                HAVING min(target_key) = max(target_key) AND bool_and(reason = 'redirect' AND target IS NOT NULL)""",
        )
        walks = workspace.save("walks", _WALKS.format(indirect=indirect, hops=hops))
        last_steps = workspace.save(
            "last_steps",
            f"""SELECT end_key, steps AS last_step, min(origin || path) AS url,
                    hash(rtrim(min(target), '/')) AS bare_key
                FROM {walks} JOIN {indirect} USING (url_key) WHERE steps <= 1 GROUP BY end_key, steps""",
        )
        settled = self._live_at_either_slash_sql(pages, last_steps)
        unsettled = f"FROM {last_steps} WHERE last_step = 0 OR bare_key NOT IN ({settled})"
        return workspace.view(
            "chains",
            f"""SELECT origin, path, target, url_key, end_key,
                    if(steps + coalesce(further_steps, 0) > {MAX_REDIRECTS}, 'loop', verdict) AS dead_end
                FROM {indirect} JOIN (SELECT *, least(steps, 1) AS last_step FROM {walks}) USING (url_key)
                LEFT JOIN {self._decide_chain_ends(unsettled)} USING (end_key, last_step)""",
        )

    def _live_at_either_slash_sql(self, pages: Table, last_steps: Table) -> str:
        """Give a query for the targets that differ from a live page's URL only in a trailing slash, as `bare_key`."""
        routes = self.policy.rules.routes.values()
        lenient = [number for number, route in enumerate(routes) if not (route.exact_slash or route.has_query_urls)]
        return f"""
            SELECT hash(rtrim(origin || path, '/')) AS bare FROM {pages}
            WHERE bare IN (SELECT bare_key FROM {last_steps})
            GROUP BY bare HAVING bool_and({_IS_LIVE_OWNER} AND number = 1 AND route IN {[-1, *lenient]})"""

    def _decide_chain_ends(self, last_steps: str) -> Table:
        """Have the policy decide the last step to each unsettled end, and each old URL that is no hop.

        Each gets its dead end as the `verdict`, and the `further_steps` that the joins could not see.
        """
        workspace = self.workspace
        table = workspace.name("judged")
        workspace.append(table, "FROM judged", judged=_JUDGED.empty_table())
        done = 0
        for chunk in workspace.stream(last_steps):
            for batch in chunk.combine_chunks().to_batches(_BATCH_SIZE):
                rows = batch.to_pylist()
                decisions = self.policy.decide_all([row["url"] for row in rows])
                for row in rows:
                    decision = decisions[row["url"]]
                    row.update(verdict=decision._dead_end, further_steps=decision._steps - row["last_step"])
                workspace.append(table, "FROM judged", judged=pa.Table.from_pylist(rows, _JUDGED))
                done += len(rows)
                workspace.progress("Following redirects", done, None)
        return workspace.finish(table)
