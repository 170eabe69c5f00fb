"""A draft's URLs beside the sitemap's. The URLs come from the same code as a build's, and from every row."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Self

from sitecanon.pages.site import page_table, site_rows, source_rows
from sitecanon.pages.table import IS_LISTED
from sitecanon.pages.workspace import open_workspace
from sitecanon.policy.policy import Policy
from sitecanon.progress import Progress
from sitecanon.rules.model import Rules
from sitecanon.scratch import Scratch
from sitecanon.sources.snapshot import Snapshot
from sitecanon.starter.inference.sitemap import SAMPLE_PATHS, PresentSitemap

_MAX_SHAPES = 10

# The draft's own origin stands for the sitemap's, which may be a development server's.
_DRAFTED = f"""
SELECT route, host, CASE WHEN host > 0 THEN origin END AS other_origin, replace(path, '%27', '''') AS rest
FROM {{pages}} WHERE {IS_LISTED}
"""
_COMPARED = """
CREATE OR REPLACE TABLE differences AS
SELECT route, coalesce(ours.url, theirs.url) AS url, theirs.url IS NOT NULL AS is_listed
FROM (SELECT route, coalesce(other_origin, $origin) || rest AS url FROM drafted) ours
FULL JOIN (SELECT DISTINCT origin || $base || rest AS url FROM urls) theirs ON ours.url = theirs.url
"""
_BY_ROUTE = """
SELECT route, count(*) FILTER (is_listed), count(*) FILTER (NOT is_listed), min(url) FILTER (NOT is_listed)
FROM differences WHERE route IS NOT NULL GROUP BY route
"""
# A URL that has no shape is on another host, or a later page of a list. Those are counted by their origin.
_MISSING = f"""
SELECT coalesce(shape, root_of(url)), count(*), min(url)
FROM differences LEFT JOIN listed USING (url) WHERE route IS NULL GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT {_MAX_SHAPES}
"""
_ADDED_PATHS = f"""
SELECT try(url_decode(path_of(url))) AS path FROM differences WHERE NOT is_listed
ORDER BY row_number() OVER (PARTITION BY route ORDER BY hash(url)), hash(url) LIMIT {SAMPLE_PATHS // 4}
"""


@dataclass(frozen=True)
class RouteCount:
    explained: int = 0
    added: int = 0
    added_example: str | None = None


@dataclass(frozen=True)
class Missing:
    """Listed URLs of one shape that the draft lacks."""

    count: int
    example: str


@dataclass(frozen=True)
class DraftCoverage:
    listed: int
    routes: Mapping[str, RouteCount]
    missing: Sequence[Missing]
    """The most common shapes."""
    counterexamples: set[str]
    """Some of the paths that only one side has."""

    @property
    def explained(self) -> int:
        return sum(route.explained for route in self.routes.values())

    @property
    def added(self) -> int:
        return sum(route.added for route in self.routes.values())

    def without_examples_of(self, names: Collection[str]) -> Self:
        hidden = {name: replace(count, added_example=None) for name, count in self.routes.items() if name in names}
        return replace(self, routes={**self.routes, **hidden})


def compare_draft(rules: Rules, sitemap: PresentSitemap, scratch: Scratch, progress: Progress) -> DraftCoverage:
    facts = sitemap.facts
    facts.execute("CREATE OR REPLACE TABLE drafted (route INTEGER, host INTEGER, other_origin VARCHAR, rest VARCHAR)")
    with open_workspace(scratch, progress) as workspace, Snapshot(rules, {}).opened() as snapshot:
        rows = site_rows(workspace, rules, lambda name: source_rows(workspace, rules, snapshot, name))
        pages, _ = page_table(workspace, Policy(rules), rows, set(rules.routes.values()), datetime.now(UTC))
        for chunk in workspace.stream(_DRAFTED.format(pages=pages)):
            facts.insert("drafted", chunk)
    progress("Comparing the draft with the sitemap", 0, None)
    facts.execute(_COMPARED, {"origin": sitemap.origin, "base": sitemap.base})
    names = list(rules.routes)
    counts = {names[route]: RouteCount(*numbers) for route, *numbers in facts.rows(_BY_ROUTE)}
    missing = [Missing(count, example) for _, count, example in facts.rows(_MISSING)]
    return DraftCoverage(sitemap.size, counts, missing, set(_counterexamples(sitemap)))


def _counterexamples(sitemap: PresentSitemap) -> Iterator[str]:
    yield from sitemap.sample("SEMI JOIN (FROM differences WHERE route IS NULL) USING (url)")
    yield from (path for (path,) in sitemap.facts.rows(_ADDED_PATHS) if path)
