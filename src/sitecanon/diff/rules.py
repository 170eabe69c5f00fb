"""Compare two rule files. Joins find the addresses that differ, and the policy says what each difference means."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple
from urllib.parse import urlsplit

import pyarrow as pa

from sitecanon.diff.kinds import described, kind_of_change, merged
from sitecanon.diff.result import ChangeTally, Comparison, Example, OnDifference
from sitecanon.diff.settings import count_settings, setting_warnings
from sitecanon.diff.sides import Side, read_sides
from sitecanon.pages.sql.query import literals
from sitecanon.pages.workspace import Table, Workspace, open_workspace
from sitecanon.progress import Progress
from sitecanon.rules.model import Rules

DECIDED_IN_A_FAMILY = 1000
"""Where this many addresses of a family all change in one way, the rest of it is counted with them."""
_DECIDED_AT_ONCE = 20_000


def compare_rules(
    old: Rules,
    new: Rules,
    objects: Mapping[str, object],
    now: datetime,
    on_difference: OnDifference | None,
    progress: Progress,
) -> Comparison:
    with open_workspace(new.scratch, progress) as workspace:
        judge = _Judge(*read_sides(workspace, old, new, objects, now), ChangeTally(on_difference))
        progress("Comparing pages", 0, None)
        differing = _differing(workspace, judge.old, judge.new)
        judge.count_pages(workspace, differing)
        judge.count_samples(workspace, differing)
        count_settings(judge.old, judge.new, judge.tally)
    warnings = [
        f"New: {warning}" for warning in new.warnings if warning.replace(new.name, old.name) not in old.warnings
    ]
    return Comparison(judge.tally.changes(), (*warnings, *setting_warnings(old, new)))


def _facts(workspace: Workspace, side: Side, is_new: bool) -> Table:
    """For each address, hashes of its URL, of what it answers, of its row, and of the rules that bear on it."""
    layout, pages = side.layout, f"(FROM {side.pages} WHERE path IS NOT NULL AND conflict IS NULL)"
    route, locale = (
        f"[{literals(layout.routes)}][route + 1]",
        f"[{literals(x.code for x in layout.locales)}][locale + 1]",
    )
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
               hash(url_key, reason, target, {status}, end_key, dead_end, is_sound) AS answer_key,
               hash({route}, {locale}, number, {row}) AS row_key,
               hash({is_new}, route, locale, pattern, reason, dead_end, is_sound) >> 24 AS traits
        FROM ({ends})""",
    )


def _differing(workspace: Workspace, old: Side, new: Side) -> Table:
    """The addresses whose facts differ. Those of one `family` differ alike, and so do their rows' other addresses.

    The new address of a page that moves is left out, since its old one tells the change.
    """
    before, after = _facts(workspace, old, is_new=False), _facts(workspace, new, is_new=True)
    unmatched = workspace.save(
        "unmatched",
        f"""FROM {before} ANTI JOIN {after} USING (answer_key)
            UNION ALL FROM {after} ANTI JOIN {before} USING (answer_key)""",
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
    old: Side
    new: Side
    tally: ChangeTally

    def count_pages(self, workspace: Workspace, differing: Table) -> None:
        keys = f"min(url_key, {DECIDED_IN_A_FAMILY}) AS keys"
        sizes = f"SELECT family, count(*) AS size, {keys} FROM {differing} GROUP BY ALL"
        first = self._with_urls(f"SELECT family, size, unnest(keys) AS url_key FROM ({sizes})")
        families = workspace.fetch(f"SELECT family, size, list(url ORDER BY url) FROM ({first}) GROUP BY ALL")
        verdicts = self._verdicts([url for _, _, urls in families for url in urls])
        mixed = []
        for family, size, urls in families:
            found = [verdicts[url] for url in urls]
            if size > len(found) and (self.tally.on_difference or len({each and each[:2] for each in found}) > 1):
                mixed.append(family)
                continue
            for position, verdict in enumerate(filter(None, found)):
                self.tally.add(*verdict, count=1 if position else 1 + size - len(found))
        rest = self._with_urls(f"FROM {differing} WHERE family IN {mixed}")
        for urls in _in_batches(workspace, rest) if mixed else ():
            for verdict in filter(None, self._verdicts(urls).values()):
                self.tally.add(*verdict)

    def _with_urls(self, addresses: str) -> str:
        urls = " UNION ALL ".join(f"SELECT origin || path AS url FROM {side.pages}" for side in (self.old, self.new))
        return f"SELECT DISTINCT * FROM ({urls}) JOIN ({addresses}) ON url_key = hash(url)"

    def count_samples(self, workspace: Workspace, differing: Table) -> None:
        samples = {*self.old.samples(), *self.new.samples()}
        samples |= set(_spellings_at_risk(samples, self.old.policy.rules, self.new.policy.rules))
        drawn = pa.table({"url": pa.array(samples, pa.string())})
        urls = workspace.query(f"SELECT url FROM drawn ANTI JOIN {differing} ON url_key = hash(drawn.url)", drawn=drawn)
        for verdict in filter(None, self._verdicts(sorted(urls["url"].to_pylist())).values()):
            if verdict.kind not in ("added", "redirect_added"):  # Every new page brings new aliases.
                self.tally.add(*verdict, sampled=True)

    def _verdicts(self, urls: Sequence[str]) -> dict[str, _Verdict | None]:
        before = self.old.outcomes(urls)
        after = self.new.outcomes(urls)
        kinds = {url: kind_of_change(before[url], after[url]) for url in urls}
        moves = {url: (before[url], after[url]) for url in urls if kinds[url] in ("moved", "redirect_changed")}
        kinds |= dict.fromkeys(merged(moves), "merged")

        def verdict(url: str, kind: str) -> _Verdict:
            old, new = before[url], after[url]
            route = (new if old.is_error else old).first.route or old.first.route or ""
            return _Verdict(route, kind, Example(url, *described(old, new)))

        return {url: verdict(url, kind) if kind else None for url, kind in kinds.items()}


def _spellings_at_risk(urls: Collection[str], old: Rules, new: Rules) -> Iterator[str]:
    """Respell `urls` in the ways that only the old rules were set to accept."""
    loses_case = old.site.case == "lower" != new.site.case
    kept = {name for name, route in new.routes.items() if route.rule.ignore_suffix}
    loses_suffix = any(route.rule.ignore_suffix and name not in kept for name, route in old.routes.items())
    for parts in map(urlsplit, urls):
        if loses_case:
            yield parts._replace(path=parts.path.upper()).geturl()
        if loses_suffix:
            yield parts._replace(path=f"{parts.path.rstrip('/')}/amp/").geturl()


def _in_batches(workspace: Workspace, query: str) -> Iterator[list[str]]:
    for chunk in workspace.stream(f"{query} ORDER BY url"):
        yield from (batch["url"].to_pylist() for batch in chunk.combine_chunks().to_batches(_DECIDED_AT_ONCE))
