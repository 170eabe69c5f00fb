"""Compare two rule files. Joins find the URLs that differ, and the policy says what each difference means."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple
from urllib.parse import urlsplit

import pyarrow as pa

from sitecanon.diff.kinds import describe_outcomes, kind_of_change, merged_urls
from sitecanon.diff.old_env import OldEnv
from sitecanon.diff.result import ChangeTally, Comparison, Example, OnDifference
from sitecanon.diff.settings import count_settings, setting_warnings
from sitecanon.diff.sides import Side, read_sides
from sitecanon.pages.sql.query import literals
from sitecanon.pages.workspace import Table, Workspace, open_workspace
from sitecanon.progress import Progress
from sitecanon.rules.model import Rules

DECIDED_PER_FAMILY = 1000
"""Where this many URLs of a family all change in one way, the rest of it is counted with them."""
_BATCH_SIZE = 20_000


def compare_rules(
    old: Rules,
    new: Rules,
    old_env: OldEnv,
    objects: Mapping[str, object],
    now: datetime,
    on_difference: OnDifference | None,
    progress: Progress,
) -> Comparison:
    """Find what changes for each URL and setting of a site when its rules go from `old` to `new`."""
    tally = ChangeTally(on_difference)
    with open_workspace(new.scratch, progress) as workspace:
        old_side, new_side = read_sides(workspace, old, new, old_env, objects, now)
        judge = _Judge(old_side, new_side, tally)
        progress("Comparing pages", 0, None)
        differing = _save_differing_urls(workspace, old_side, new_side)
        judge.count_pages(workspace, differing)
        judge.count_samples(workspace, differing)
        count_settings(old_side, new_side, tally)
    warnings = [
        f"New: {warning}" for warning in new.warnings if warning.replace(new.name, old.name) not in old.warnings
    ]
    return Comparison(tally.changes(), (*warnings, *setting_warnings(old, new)))


def _save_facts(workspace: Workspace, side: Side, is_new: bool) -> Table:
    """Make a table that has, for each URL, hashes of it, of its response, of its row, and of the rules for it."""
    layout = side.layout
    pages = f"(FROM {side.pages} WHERE path IS NOT NULL AND conflict IS NULL)"
    route = f"[{literals(layout.routes)}][route + 1]"
    codes = [locale.code for locale in layout.locales]
    locale = f"[{literals(codes)}][locale + 1]"
    row = "CASE WHEN isinf(order_number) AND order_text = '' THEN row_number ELSE order_number END, order_text"
    redirects = [route.rule.redirect_to for route in side.policy.rules.routes.values()]
    status = f"{[redirect.status if redirect else 0 for redirect in redirects]}[route + 1]"
    ends = f"SELECT *, NULL AS end_key, NULL AS dead_end, false AS is_sound FROM {pages}"
    if any(redirects):
        chains = f"SELECT DISTINCT url_key AS old_key, end_key AS chain_end, dead_end FROM {side.chains()}"
        ends = f"""
            SELECT *, coalesce(chain_end, hash(target)) AS end_key,
                   end_key IN (SELECT hash(origin || path) FROM {pages} WHERE reason IS NULL) AS is_sound
            FROM {pages} LEFT JOIN ({chains}) ON old_key = hash(origin || path)"""
    return workspace.save(
        "facts",
        f"""
        SELECT {is_new} AS is_new, hash(origin || path) AS url_key,
               hash(url_key, reason, target, {status}, end_key, dead_end, is_sound) AS response_key,
               hash({route}, {locale}, number, {row}) AS row_key,
               hash({is_new}, route, locale, pattern, reason, dead_end, is_sound) >> 24 AS traits
        FROM ({ends})""",
    )


def _save_differing_urls(workspace: Workspace, old: Side, new: Side) -> Table:
    """Save a table of the `url_key` and `family` of the URLs whose facts differ.

    A family is the URLs that differ alike, and whose rows' other URLs do too. The new URL of a page that moves is left
    out, since its old one tells the change.
    """
    before = _save_facts(workspace, old, is_new=False)
    after = _save_facts(workspace, new, is_new=True)
    unmatched = workspace.save(
        "unmatched",
        f"""FROM {before} ANTI JOIN {after} USING (response_key)
            UNION ALL FROM {after} ANTI JOIN {before} USING (response_key)""",
    )
    return workspace.save(
        "differing",
        f"""
        WITH of_rows AS (
            SELECT row_key, sum(traits)::UBIGINT AS row_traits, bool_and(is_new) AS is_new_row FROM {unmatched}
            GROUP BY ALL)
        SELECT url_key, sum(traits + 31 * row_traits)::UBIGINT AS family
        FROM {unmatched} JOIN of_rows USING (row_key) GROUP BY url_key HAVING bool_or(is_new_row OR NOT is_new)""",
    )


class _Verdict(NamedTuple):
    route: str
    kind: str
    example: Example


@dataclass
class _Judge:
    """Has both sides' policies decide URLs, and adds each change to the tally."""

    old: Side
    new: Side
    tally: ChangeTally

    def count_pages(self, workspace: Workspace, differing: Table) -> None:
        """Count the changes of the `differing` URLs, deciding only the first of a family where those all agree."""
        keys = f"min(url_key, {DECIDED_PER_FAMILY}) AS keys"
        sizes = f"SELECT family, count(*) AS size, {keys} FROM {differing} GROUP BY ALL"
        first = self._with_urls_sql(f"SELECT family, size, unnest(keys) AS url_key FROM ({sizes})")
        families = workspace.fetch(f"SELECT family, size, list(url ORDER BY url) FROM ({first}) GROUP BY ALL")
        verdicts = self._classify_changes([url for _, _, urls in families for url in urls])
        families_to_decide = []
        for family, size, urls in families:
            decided = [verdicts[url] for url in urls]
            undecided = size - len(decided)
            if undecided > 0 and (self.tally.on_difference or not _all_agree(decided)):
                families_to_decide.append(family)
                continue
            for position, verdict in enumerate(filter(None, decided)):
                self.tally.add(*verdict, count=1 + undecided if position == 0 else 1)
        if families_to_decide:
            self._count_one_by_one(workspace, f"FROM {differing} WHERE family IN {families_to_decide}")

    def _count_one_by_one(self, workspace: Workspace, url_keys: str) -> None:
        for urls in _in_batches(workspace, self._with_urls_sql(url_keys)):
            for verdict in filter(None, self._classify_changes(urls).values()):
                self.tally.add(*verdict)

    def _with_urls_sql(self, url_keys: str) -> str:
        """Add the column `url` to a query that has `url_key`."""
        urls = " UNION ALL ".join(f"SELECT origin || path AS url FROM {side.pages}" for side in (self.old, self.new))
        return f"SELECT DISTINCT * FROM ({urls}) JOIN ({url_keys}) ON url_key = hash(url)"

    def count_samples(self, workspace: Workspace, differing: Table) -> None:
        """Count the changes of sampled aliases and parameters, apart from the URLs that `count_pages` covers."""
        samples = {*self.old.samples(), *self.new.samples()}
        samples |= set(_spellings_at_risk(samples, self.old.policy.rules, self.new.policy.rules))
        drawn = pa.table({"url": pa.array(samples, pa.string())})
        urls = workspace.query(f"SELECT url FROM drawn ANTI JOIN {differing} ON url_key = hash(drawn.url)", drawn=drawn)
        for verdict in filter(None, self._classify_changes(sorted(urls["url"].to_pylist())).values()):
            if verdict.kind not in ("added", "redirect_added"):  # Every new page brings new aliases.
                self.tally.add(*verdict, sampled=True)

    def _classify_changes(self, urls: Sequence[str]) -> dict[str, _Verdict | None]:
        """Decide each URL under both rule files, and give its route and kind of change, or None if it has none."""
        before = self.old.outcomes(urls)
        after = self.new.outcomes(urls)
        kinds = {url: kind_of_change(before[url], after[url]) for url in urls}
        moves = {url: (before[url], after[url]) for url in urls if kinds[url] in ("moved", "redirect_changed")}
        kinds |= dict.fromkeys(merged_urls(moves), "merged")

        def verdict(url: str, kind: str) -> _Verdict:
            old = before[url]
            new = after[url]
            route = old.first.route or ""
            if old.is_error and new.first.route:
                route = new.first.route
            return _Verdict(route, kind, Example(url, *describe_outcomes(old, new)))

        return {url: verdict(url, kind) if kind else None for url, kind in kinds.items()}


def _all_agree(verdicts: Sequence[_Verdict | None]) -> bool:
    """Tell whether the URLs all change in one way and in one route, or none of them changes."""
    return len({(verdict.route, verdict.kind) if verdict else None for verdict in verdicts}) <= 1


def _spellings_at_risk(urls: Collection[str], old: Rules, new: Rules) -> Iterator[str]:
    """Respell `urls` in the ways that only the old rules were set to accept."""
    loses_case = old.site.case == "lower" and new.site.case != "lower"
    kept = {name for name, route in new.routes.items() if route.rule.ignore_suffix}
    loses_suffix = any(route.rule.ignore_suffix and name not in kept for name, route in old.routes.items())
    for parts in map(urlsplit, urls):
        if loses_case:
            yield parts._replace(path=parts.path.upper()).geturl()
        if loses_suffix:
            yield parts._replace(path=f"{parts.path.rstrip('/')}/amp/").geturl()


def _in_batches(workspace: Workspace, query: str) -> Iterator[list[str]]:
    for chunk in workspace.stream(f"{query} ORDER BY url"):
        yield from (batch["url"].to_pylist() for batch in chunk.combine_chunks().to_batches(_BATCH_SIZE))
