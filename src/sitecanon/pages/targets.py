"""Warnings about where editors' canonicals and redirect rows lead.

Joins clear the targets that are a page's own URL, and the policy follows the rest.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from sitecanon.pages.bulk_lookup import BulkPolicy
from sitecanon.pages.chains import RedirectChains
from sitecanon.pages.report import EXAMPLES, WarningTally, printable
from sitecanon.pages.table import IS_LISTED, PageLayout, is_on_another_site
from sitecanon.pages.workspace import Table, Workspace
from sitecanon.policy.overrides import CanonicalWarning, canonical_warnings
from sitecanon.sources.listing import Rejection

_MAX_EXPLAINED = 20_000
"""How many unsettled canonicals, which name neither a listed page nor another site, are followed. All are counted."""

_DEAD_ENDS = {
    "no_target": "old addresses do not redirect, because their rows have no usable target",
    "loop": "old addresses are 404, because their redirects loop or take more than 10 steps",
    "dead": "old addresses are 404 or 410, because their redirects lead to a dead target",
}
_NOT_LISTED = (
    "have a canonical of their own that is no listed page: that of {path} is {target}."
    " Correct that column, or take `canonical` out of the route."
)


@dataclass(frozen=True)
class TargetChecks:
    workspace: Workspace
    policy: BulkPolicy
    layout: PageLayout

    def unsettled_canonicals(self, pages: Table) -> Table | None:
        """Find the pages whose own canonical is neither a listed page nor on another site."""
        if not any(route.rule.canonical for route in self.policy.rules.routes.values()):
            return None
        targets = self.workspace.save(
            "targets",
            f"""SELECT route, row_number, origin, path, target FROM {pages}
                WHERE reason = 'canonical_elsewhere' AND ({is_on_another_site("target", self.layout)}) IS NOT true""",
        )
        listed = f"SELECT origin || path AS target FROM {pages} WHERE {IS_LISTED}"
        return self.workspace.save("unsettled", f"FROM {targets} ANTI JOIN ({listed}) USING (target)")

    def rejections(self, canonicals: Table | None) -> dict[int, list[Rejection]]:
        """Count the rows of `unsettled_canonicals`, by route."""
        if not canonicals:
            return {}
        counts = f"SELECT route, count(DISTINCT row_number), min(path), arg_min(target, path) FROM {canonicals}"
        return {
            route: [Rejection(rows, _NOT_LISTED.format(path=path, target=printable(target)))]
            for route, rows, path, target in self.workspace.fetch(f"{counts} GROUP BY route")
        }

    def warnings(self, pages: Table, canonicals: Table | None) -> Iterator[str]:
        """Warn of the faults in `canonicals`, from `unsettled_canonicals`, and of redirects that lead nowhere."""
        if canonicals:
            yield from self._canonical_warnings(canonicals)
        if any(route.rule.redirect_to for route in self.policy.rules.routes.values()):
            yield from self._redirect_warnings(pages)

    def _canonical_warnings(self, canonicals: Table) -> Iterator[str]:
        """Follow up to _MAX_EXPLAINED of the unsettled `canonicals`, and give a warning for each kind of fault."""
        explained = self.workspace.fetch(
            f"SELECT origin, path, target FROM {canonicals} ORDER BY ALL LIMIT {_MAX_EXPLAINED}"
        )
        examples: dict[str, list[str]] = {}
        for (_, path, _), faults in self.policy.lookup.call_for_each(self._canonical_faults, explained):
            for fault in faults:
                examples.setdefault(fault.code, []).append(f"{path}: {fault.message}")
        for code in sorted(examples):
            tally = WarningTally(f"pages have a canonical of their own with the fault `{code}`")
            tally.add(examples[code])
            yield str(tally)
        [(count,)] = self.workspace.fetch(f"SELECT count(*) FROM {canonicals}")
        if count > _MAX_EXPLAINED:
            yield f"Not checked: {count:,} canonicals name no listed page, and only {_MAX_EXPLAINED:,} were followed."

    def _canonical_faults(self, page: tuple[str, str, str]) -> list[CanonicalWarning]:
        origin, path, target = page
        site_origin, *other_origins = self.layout.origins
        return canonical_warnings(target, origin + path, site_origin, self.policy.decide, other_origins)

    def _redirect_warnings(self, pages: Table) -> Iterator[str]:
        """Warn of the old URLs that have no target, or whose redirects loop or end at a 404 or 410."""
        chains = RedirectChains(self.workspace, self.policy, self.layout)
        dead_ends = self.workspace.fetch(f"""
            SELECT CASE WHEN target IS NULL THEN 'no_target' ELSE dead_end END AS fault, count(*),
                min([path, origin], {EXAMPLES})
            FROM {chains.indirect(pages)} WHERE fault IS NOT NULL GROUP BY fault ORDER BY fault""")
        for fault, count, examples in dead_ends:
            paths = {origin + path: path for path, origin in examples}
            if fault != "no_target":
                decisions = self.policy.decide_all(list(paths))
                paths = {url: f"{path} ({decisions[url].reasons[-1]})" for url, path in paths.items()}
            yield str(WarningTally(_DEAD_ENDS[fault], count, list(paths.values())))
