"""The two versions of a site, each with its rows, its page table and its decisions."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from sitecanon.diff.kinds import Outcome
from sitecanon.pages.bulk_lookup import BulkLookup
from sitecanon.pages.chains import RedirectChains
from sitecanon.pages.rows import SourceRows
from sitecanon.pages.site import page_table, site_rows, source_rows
from sitecanon.pages.table import Layout
from sitecanon.pages.workspace import Table, Workspace
from sitecanon.policy.decision import Decision
from sitecanon.policy.policy import Policy
from sitecanon.policy.redirects import MAX_REDIRECTS
from sitecanon.quoting import identifier
from sitecanon.rules.model import Rules
from sitecanon.sampling import RowSample, sample_addresses
from sitecanon.sources.snapshot import Snapshot
from sitecanon.urls.origin import host_of

_ROWS_OF_A_GROUP = 10


@dataclass(frozen=True)
class Side:
    workspace: Workspace
    policy: Policy
    sources: Mapping[str, SourceRows]
    layout: Layout
    pages: Table
    lookup: BulkLookup

    def outcomes(self, urls: Sequence[str]) -> dict[str, Outcome]:
        return dict(self.lookup.each(self._outcome, urls))

    def chains(self) -> Table:
        """The old addresses that do not lead straight to a page, as `RedirectChains.indirect` gives them."""
        return RedirectChains(self.workspace, self.policy, self.layout, self.lookup).indirect(self.pages)

    def samples(self) -> Iterator[str]:
        """The aliases and parameters that `verify` would draw."""
        rules, sample = self.policy.rules, RowSample(most=_ROWS_OF_A_GROUP)
        drawn = sample_addresses(rules, self.layout.origins[0], self._rows, self.workspace.database, sample)
        return (address.url for address in drawn)

    def _rows(self, name: str) -> str:
        rows = self.sources[name]
        columns = ", ".join(f"c{n} AS {identifier(column)}" for n, column in enumerate(rows.columns))
        return f"(SELECT {columns} FROM {rows.keep()})"

    def _outcome(self, url: str) -> Outcome:
        first = last = self._decide(url)
        target = None
        for _ in range(MAX_REDIRECTS):
            if not last.redirect:
                break
            if host_of(target := last.redirect) not in map(host_of, self.layout.origins):
                return Outcome(first, None, target)
            if (last := self._decide(target.partition("#")[0])).status == 404 and not last.matched:
                return Outcome(first, None, target)
        return Outcome(first, last, target)

    def _decide(self, url: str) -> Decision:
        return self.policy.decide(url, self.lookup.find, self.layout.origins[0])


def read_sides(
    workspace: Workspace, old: Rules, new: Rules, objects: Mapping[str, object], now: datetime
) -> tuple[Side, Side]:
    """A source that both define alike is read once, so a row that changes meanwhile is not taken for a difference."""
    same_origin = old.site.origin == new.site.origin
    origin_sources = {getattr(rules.site.origin, "source", None) for rules in (old, new)}
    shared = {
        name
        for name, source in old.sources.items()
        if new.sources.get(name) == source
        and (old.database == new.database or not source.in_database)
        and (same_origin or name not in origin_sources)
    }
    borrowed = {f"old {name}": route for name, route in old.routes.items() if route.source in shared}
    newer = _read(workspace, replace(new, routes={**borrowed, **new.routes}), objects)
    own = {name: source for name, source in old.sources.items() if name not in shared}
    older = newer | _read(workspace, replace(old, sources=own), objects)
    return _side(workspace, old, older, now), _side(workspace, new, newer, now)


def _read(workspace: Workspace, rules: Rules, objects: Mapping[str, object]) -> dict[str, SourceRows]:
    with Snapshot(rules, objects).opened() as snapshot:
        sources = {name: source_rows(workspace, rules, snapshot, name) for name in snapshot.names}
        for rows in sources.values():
            rows.keep()
    return sources


def _side(workspace: Workspace, rules: Rules, sources: Mapping[str, SourceRows], now: datetime) -> Side:
    policy, rows = Policy(rules), site_rows(workspace, rules, sources.__getitem__)
    pages, _ = page_table(workspace, policy, rows, set(rules.routes.values()), now)
    return Side(workspace, policy, sources, rows.layout, pages, BulkLookup(workspace, rows.of_route))
