"""Warnings about where editors' canonicals and redirect rows lead.

A join clears the targets that are a page's own URL, and the policy follows the rest.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from sitecanon.pages.bulk_lookup import BulkLookup
from sitecanon.pages.report import WarningTally, printable
from sitecanon.pages.sql.urls import ENCODED_PATH, ORIGIN
from sitecanon.pages.table import IS_LISTED, IS_LIVE, Layout
from sitecanon.pages.workspace import Table, Workspace
from sitecanon.policy.deciding import Policy
from sitecanon.policy.decision import Decision
from sitecanon.policy.overrides import canonical_warnings
from sitecanon.quoting import literal
from sitecanon.sources.listing import Rejection
from sitecanon.urls.origin import host_of

MAX_FOLLOWED = 20_000

_DEAD_ENDS = {
    "loop": "old addresses are 404, because their redirects loop or take more than 10 steps",
    "dead": "old addresses are 404 or 410, because their redirects lead to a dead target",
}
_NOT_LISTED = (
    "have a canonical of their own that is no listed page: that of {path} is {target}."
    " Correct that column, or take `canonical` out of the route."
)

_Source = tuple[str, str, str]
"""The origin and the path of a page or an old address, and its target."""
_Faults = Iterable[tuple[str, str]]
"""What is wrong, and an example of it."""


@dataclass(frozen=True)
class TargetChecks:
    workspace: Workspace
    policy: Policy
    layout: Layout
    lookup: BulkLookup

    def doubtful_canonicals(self, pages: Table) -> Table | None:
        """Find the pages whose own canonical is neither a listed page nor on another site."""
        if not any(route.rule.canonical for route in self.policy.rules.routes.values()):
            return None
        return self._unsettled(pages, "reason = 'canonical_elsewhere'", sound=IS_LISTED)

    def rejections(self, canonicals: Table | None) -> dict[int, list[Rejection]]:
        """Count the rows of `doubtful_canonicals`, by route."""
        if not canonicals:
            return {}
        counts = f"SELECT route, count(DISTINCT row_number), min(path), arg_min(target, path) FROM {canonicals}"
        return {
            route: [Rejection(rows, _NOT_LISTED.format(path=path, target=printable(target)))]
            for route, rows, path, target in self.workspace.fetch(f"{counts} GROUP BY route")
        }

    def warnings(self, pages: Table, canonicals: Table | None) -> Iterator[str]:
        if canonicals:
            yield from self._follow(canonicals, "canonicals", self._canonical_faults)
        if any(route.rule.redirect_to for route in self.policy.rules.routes.values()):
            answers = f"pattern IS NOT NULL AND conflict IS NULL AND {IS_LIVE}"
            unsettled = self._unsettled(pages, "reason = 'redirect'", sound=answers)
            yield from self._follow(unsettled, "redirects", self._redirect_faults)

    def _unsettled(self, pages: Table, where: str, sound: str) -> Table:
        """The pages whose target is neither a `sound` page's URL nor a plain URL on another site.

        A host that differs only by `www.` is no other site.
        """
        hosts = "|".join(re.escape(host_of(origin).removeprefix("www.")) for origin in self.layout.origins)
        elsewhere = f"""
            regexp_full_match(target, {literal(f"{ORIGIN}(?:{ENCODED_PATH})?")})
            AND NOT regexp_matches(target, {literal(f"^https?://(?:www[.])?(?:{hosts})(?:/|$)|.https?:")})"""
        candidates = f"SELECT route, row_number, origin, path, target FROM {pages} WHERE {where}"
        own = self.workspace.save("targets", f"{candidates} AND ({elsewhere}) IS NOT true")
        urls = f"SELECT origin || path AS target FROM {pages} WHERE {sound}"
        return self.workspace.save("unsettled", f"FROM {own} ANTI JOIN ({urls}) USING (target)")

    def _follow(self, unsettled: Table, what: str, faults: Callable[[_Source], _Faults]) -> Iterator[str]:
        [(count,)] = self.workspace.fetch(f"SELECT count(*) FROM {unsettled}")
        found: dict[str, list[str]] = {}
        first = self.workspace.fetch(f"SELECT origin, path, target FROM {unsettled} ORDER BY ALL LIMIT {MAX_FOLLOWED}")
        for _, some in self.lookup.each(faults, first):
            for fault, example in some:
                found.setdefault(fault, []).append(example)
        for fault, examples in sorted(found.items()):
            (tally := WarningTally(fault)).add(examples)
            yield str(tally)
        if count > MAX_FOLLOWED:
            yield f"Not checked: {count:,} {what} name no page directly, and only {MAX_FOLLOWED:,} were followed."

    def _canonical_faults(self, page: _Source) -> _Faults:
        (origin, path, target), origins = page, self.layout.origins
        found = canonical_warnings(target, origin + path, origins[0], self._decide, origins[1:])
        return [
            (f"pages have a canonical of their own with the fault `{w.code}`", f"{path}: {w.message}") for w in found
        ]

    def _redirect_faults(self, old: _Source) -> _Faults:
        origin, path, target = old
        if target is None:
            return [("old addresses do not redirect, because their rows have no usable target", path)]
        decision = self._decide(origin + path)
        return [(_DEAD_ENDS[decision._dead_end], f"{path} ({decision.reasons[-1]})")] if decision._dead_end else []

    def _decide(self, url: str) -> Decision:
        return self.policy.decide(url, self.lookup.find, self.layout.origins[0])
