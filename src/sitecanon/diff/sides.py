"""The two versions of a site, each with its rows, its page table and its decisions."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from sitecanon.diff.child_reader import read_in_child
from sitecanon.diff.kinds import Outcome
from sitecanon.diff.old_env import OldEnv, client_variables
from sitecanon.pages.bulk_lookup import BulkPolicy
from sitecanon.pages.chains import RedirectChains
from sitecanon.pages.rows import SourceRows
from sitecanon.pages.site import bulk_policy, page_table, site_rows, source_rows
from sitecanon.pages.table import PageLayout
from sitecanon.pages.workspace import Table, Workspace
from sitecanon.policy.policy import Policy
from sitecanon.policy.redirects import MAX_REDIRECTS
from sitecanon.quoting import identifier
from sitecanon.rules.model import Rules
from sitecanon.sampling import RowSample, sample_urls
from sitecanon.sources.snapshot import Snapshot
from sitecanon.urls.origin import host_of

_ROWS_PER_GROUP = 10


@dataclass(frozen=True)
class Side:
    workspace: Workspace
    policy: BulkPolicy
    sources: Mapping[str, SourceRows]
    layout: PageLayout
    pages: Table

    def outcomes(self, urls: Sequence[str]) -> dict[str, Outcome]:
        """Decide each URL, and follow its redirects."""
        return dict(self.policy.lookup.call_for_each(self._decide_outcome, urls))

    def chains(self) -> Table:
        """Find the old URLs that do not lead straight to a page, as `RedirectChains.indirect` gives them."""
        return RedirectChains(self.workspace, self.policy, self.layout).indirect(self.pages)

    def samples(self) -> Iterator[str]:
        """Draw the aliases and parameters that `verify` would."""
        sample = RowSample(max_rows=_ROWS_PER_GROUP)
        origin = self.layout.origins[0]
        drawn = sample_urls(self.policy.rules, origin, self._source_rows_sql, self.workspace.database, sample)
        return (sampled.url for sampled in drawn)

    def _source_rows_sql(self, name: str) -> str:
        rows = self.sources[name]
        columns = ", ".join(f"c{n} AS {identifier(column)}" for n, column in enumerate(rows.columns))
        return f"(SELECT {columns} FROM {rows.keep()})"

    def _decide_outcome(self, url: str) -> Outcome:
        """Decide a URL, and follow its redirects until they end, leave what the rules know, or reach MAX_REDIRECTS."""
        first = last = self.policy.decide(url)
        target = None
        for _ in range(MAX_REDIRECTS):
            if not last.redirect:
                break
            target = last.redirect
            if host_of(target) not in map(host_of, self.layout.origins):
                return Outcome(first, None, target)
            without_fragment = target.partition("#")[0]
            last = self.policy.decide(without_fragment)
            if last.status == 404 and not last.matched:
                return Outcome(first, None, target)
        return Outcome(first, last, target)


def read_sides(
    workspace: Workspace, old: Rules, new: Rules, old_env: OldEnv, objects: Mapping[str, object], now: datetime
) -> tuple[Side, Side]:
    """Read the sources of the old and the new rules, and build the page table of each.

    A source that both define alike is read once, so a row that changes meanwhile is not taken for a difference.
    """
    with old_env.hiding_values():
        affected = {name for name in _own_sources(old, objects) if old_env.may_affect(old, name)}
    same_origin = old.site.origin == new.site.origin
    origin_sources = {getattr(rules.site.origin, "source", None) for rules in (old, new)}
    shared = {
        name
        for name, source in old.sources.items()
        if new.sources.get(name) == source
        and name not in affected
        and (old.database == new.database or not source.in_database)
        and (same_origin or name not in origin_sources)
    }
    unshared = {name: source for name, source in old.sources.items() if name not in shared}
    old_rows = _read_with_old_env(workspace, old, unshared, old_env, objects) if old_env.given else {}
    # With the old routes added, one read has the columns that either side needs.
    old_routes = {f"old {name}": route for name, route in old.routes.items() if route.source in shared}
    new_rows = _read_sources(workspace, replace(new, routes={**old_routes, **new.routes}), objects)
    unread = {name: source for name, source in unshared.items() if name not in old_rows}
    with old_env.hiding_values():
        old_rows |= _read_sources(workspace, replace(old, sources=unread), objects)
        old_side = _build_side(workspace, old, new_rows | old_rows, now)
    return old_side, _build_side(workspace, new, new_rows, now)


def _own_sources(rules: Rules, objects: Collection[str]) -> list[str]:
    """Name the sources that the rules use, apart from those that the caller passes."""
    return [name for name in rules.used_sources if name not in objects]


def _read_with_old_env(
    workspace: Workspace, old: Rules, unshared: Collection[str], old_env: OldEnv, objects: Collection[str]
) -> dict[str, SourceRows]:
    """Read the old rules' `unshared` sources under their own environment. Raise RuleError for an unused variable."""
    names = _own_sources(old, objects)
    used = old.variables.union(*(client_variables(old, name) for name in names))
    if not any(old.sources[name].python for name in names):  # Only by running code is it known what that uses.
        old_env.require_used(used)
    rules = replace(old, sources={name: old.sources[name] for name in names if name in unshared})
    if not rules.sources:
        return {}
    workspace.progress("Reading the old sources", 0, None)
    with old_env.hiding_values():
        reading = read_in_child(rules, old_env.environment, workspace.folder / workspace.name("old"))
    old_env.require_used(used | reading.variables)
    sources = {}
    for name, saved in reading.sources.items():
        sources[name] = SourceRows(workspace, f'{old.name}: source "{name}"', saved.columns, saved.batches())
        sources[name].keep()
    return sources


def _read_sources(workspace: Workspace, rules: Rules, objects: Mapping[str, object]) -> dict[str, SourceRows]:
    with Snapshot(rules, objects).opened() as snapshot:
        sources = {name: source_rows(workspace, rules, snapshot, name) for name in snapshot.names}
        for rows in sources.values():
            rows.keep()
    return sources


def _build_side(workspace: Workspace, rules: Rules, sources: Mapping[str, SourceRows], now: datetime) -> Side:
    policy = Policy(rules)
    rows = site_rows(workspace, rules, sources.__getitem__)
    pages, _ = page_table(workspace, policy, rows, set(rules.routes.values()), now)
    return Side(workspace, bulk_policy(workspace, policy, rows), sources, rows.layout, pages)
