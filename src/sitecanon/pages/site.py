"""A site's page table, from its rules and one snapshot of its sources."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from sitecanon.errors import RuleError, SourceError
from sitecanon.pages import ownership, shadowing
from sitecanon.pages.bulk_lookup import BulkLookup, BulkPolicy
from sitecanon.pages.fixed import fixed_queries, is_fixed
from sitecanon.pages.overlap import Rivals, overlapping_patterns
from sitecanon.pages.routes import Describe, RouteQuery
from sitecanon.pages.rows import SourceRows, literal_rows
from sitecanon.pages.suspects import Suspects
from sitecanon.pages.table import PageLayout, Pages, page_view
from sitecanon.pages.targets import TargetChecks
from sitecanon.pages.workspace import Table, Workspace
from sitecanon.policy.alternates import chooser_url
from sitecanon.policy.origin import choose_origin
from sitecanon.policy.policy import Policy
from sitecanon.rules.model import Route, Rules
from sitecanon.rules.schema.document import MAX_URLS
from sitecanon.rules.schema.locales import NO_LOCALE
from sitecanon.sources.snapshot import Snapshot
from sitecanon.urls.cells import CellError

_MAX_PAGES_PER_LIST = 10_000_000


@dataclass(frozen=True)
class SiteRows:
    """The rows of each route that has any, and the layout that follows from them."""

    of_route: Mapping[Route, SourceRows]
    layout: PageLayout


def site_pages(
    workspace: Workspace, policy: Policy, snapshot: Snapshot, clock: Callable[[], datetime], describe: Describe
) -> Pages:
    """Build the page table of the routes that can be listed. `describe` gives the SQL for their entries' extensions."""
    rules = policy.rules
    listable = {n: route for n, route in enumerate(rules.routes.values()) if route.listable and route.templates}
    if not listable:
        raise RuleError(f"{rules.name}: routes: none has pages to list. Give one a source, or a fixed path.")
    with snapshot.opened():
        rows = site_rows(workspace, rules, lambda name: source_rows(workspace, rules, snapshot, name))
        redirects = [route for route in rules.routes.values() if route.rule.redirect_to]
        wanted = {*listable.values(), *redirects, *(route.target for route in redirects if route.target)}
        now = clock().astimezone()
        all_pages, saved = page_table(workspace, policy, rows, wanted, now, describe)
        checks = TargetChecks(workspace, bulk_policy(workspace, policy, rows), rows.layout)
        canonicals = checks.unsettled_canonicals(all_pages)
        warnings = (*rules.warnings, *checks.warnings(all_pages, canonicals))
    table = workspace.view("listable", f"FROM {all_pages} WHERE route IN {list(listable)}")
    return Pages(
        table,
        saved,
        rows.layout,
        now,
        _xml_namespaces(rules),
        places=tuple(f"{rules.name}: routes.{name}" for name in rows.layout.routes),
        link_header="header" in rules.languages.hreflang,
        warnings=warnings,
        rejections=checks.rejections(canonicals),
        page_per_row=_routes_with_own_source(rules),
    )


def bulk_policy(workspace: Workspace, policy: Policy, rows: SiteRows) -> BulkPolicy:
    return BulkPolicy(policy, BulkLookup(workspace, rows.of_route), rows.layout.origins[0])


def source_rows(workspace: Workspace, rules: Rules, snapshot: Snapshot, name: str) -> SourceRows:
    return SourceRows(workspace, f'{rules.name}: source "{name}"', snapshot.columns(name), snapshot.batches(name))


def site_rows(workspace: Workspace, rules: Rules, open_source: Callable[[str], SourceRows]) -> SiteRows:
    """Open the rows of each route, and work out the site's layout. Only the source of the origin is read here."""
    routes = rules.routes.values()
    origin_source = None if isinstance(rules.site.origin, str) else rules.site.origin.source
    names = [*(route.source for route in routes), origin_source]
    sources = {name: open_source(name) for name in dict.fromkeys(names) if name}
    origin_row = None if origin_source is None else sources[origin_source].first_row()
    origin = choose_origin(rules.site, origin_row)
    layout = PageLayout(
        routes=tuple(rules.routes),
        sections=tuple(route.section for route in routes),
        locales=tuple(dict.fromkeys((*rules.locales, NO_LOCALE))),
        origins=rules.origins(origin),
        x_default=chooser_url(rules.x_default, origin) if isinstance(rules.x_default, Route) else rules.x_default,
        short_codes=rules.languages.short_codes,
    )
    rows = {route: sources[route.source] for route in routes if route.source}
    rows |= {
        route: literal_rows(workspace, f"{rules.name}: routes.{route.name}", route.rows)
        for route in routes
        if route.rows
    }
    return SiteRows(rows, layout)


def page_table(
    workspace: Workspace,
    policy: Policy,
    rows: SiteRows,
    wanted: Collection[Route],
    now: datetime,
    describe: Describe | None = None,
) -> tuple[Table, Table]:
    """Build the page table of the `wanted` routes, and of those that may own their URLs.

    The first table has the column `conflict`. The second is the files beneath it, as `Pages.saved`.
    """
    patterns = policy.router.patterns
    rivals = overlapping_patterns(patterns, wanted, rows.layout)
    contested = {patterns[number].route for first, others in rivals.items() for number in (first, *others)}
    needed = {*wanted, *contested}
    with_pages = [route for route in rows.of_route if route.templates and route in needed]
    fixed = [route for route in with_pages if is_fixed(route)]
    routes = [route for route in with_pages if not is_fixed(route)]
    follows_targets = any(route.rule.canonical or route.rule.redirect_to for route in routes)
    rivals_are_final = all(patterns[number].is_final for others in rivals.values() for number in others)
    may_look_up_any_route = follows_targets or not rivals_are_final
    for route in routes:
        if may_look_up_any_route or route in contested or route.lists_later_pages:
            rows.of_route[route].keep()
    _refuse_too_many_pages(workspace, policy.rules, rows, routes)

    queries: dict[SourceRows, list[str]] = {}
    for route in routes:
        query = RouteQuery(rows.of_route[route].query(), route, rows.layout)
        queries.setdefault(rows.of_route[route], []).append(query.pages(patterns, describe, now))
    for source, query_text in fixed_queries(workspace, fixed, patterns, rows.layout, describe, now):
        queries[source] = [query_text]
    saved = workspace.name("saved")
    for source, source_queries in queries.items():
        source.append_to(saved, source_queries)
    workspace.progress("Finding who owns each URL", 0, None)
    return _with_ownership(workspace, policy, rows, workspace.finish(saved), rivals), saved


def _with_ownership(workspace: Workspace, policy: Policy, rows: SiteRows, saved: Table, rivals: Rivals) -> Table:
    """Make a view of the `saved` pages with the column `conflict`, set where another page owns the URL.

    Raises SourceError for an unreadable value in a row that it looks up.
    """
    pages = page_view(workspace, saved, rows.layout)
    patterns = policy.router.patterns
    shared = ownership.sharing_a_url(workspace, pages, saved)
    later_templates = [number for number, pattern in enumerate(patterns) if pattern.is_later_template]
    conflicts = [ownership.duplicates(workspace, pages, shared, later_templates)]
    if rivals:
        lookup = BulkLookup(workspace, rows.of_route)
        lower = policy.rules.site.case == "lower"
        shadowed = shadowing.shadowed(workspace, shared, patterns, rivals)
        suspects = Suspects(workspace, patterns, rivals, rows.of_route, lookup, lower).among(pages, shadowed)
        locator = policy.locator(lookup.find, rows.layout.origins[0])
        try:
            conflicts = [shadowing.confirmed(workspace, suspects, lookup, locator), *conflicts, shadowed]
        except CellError as fault:
            place = rows.of_route[locator.tried].place if locator.tried else policy.rules.name
            raise SourceError(f"{place}: {fault}") from None
    return ownership.with_conflicts(workspace, pages, conflicts)


def _refuse_too_many_pages(workspace: Workspace, rules: Rules, rows: SiteRows, routes: Sequence[Route]) -> None:
    """Raise SourceError if one list has too many pages, or all together would not fit in an index.

    They are counted before they are made, since a `total` that names the wrong column asks for billions.
    """
    fix = "Check its total, or set pages.max."
    max_total = MAX_URLS * rules.sitemap.max_urls * len(rows.layout.origins)
    total = 0.0
    for route in routes:
        if not route.lists_later_pages:
            continue
        source = rows.of_route[route]
        lengths = source.derive("lengths", RouteQuery(source.query(), route, rows.layout).lengths_sql())
        [(pages, longest, path)] = workspace.fetch(
            f"SELECT sum(pages), max(longest), arg_max(path, longest) FROM {lengths}"
        )
        if (longest or 0) > _MAX_PAGES_PER_LIST:
            raise SourceError(f"{source.place}: {path} has over {_MAX_PAGES_PER_LIST:,} pages. {fix}")
        total += pages or 0
        if total > max_total:
            raise SourceError(
                f"{source.place}: its lists have {total:,.0f} pages, which do not fit in {MAX_URLS:,} files."
                f" The longest is {path}. {fix}"
            )


def _routes_with_own_source(rules: Rules) -> frozenset[int]:
    """Give the positions of the routes whose source no other route reads."""
    sources = [route.source for route in rules.routes.values()]
    return frozenset(number for number, source in enumerate(sources) if source and sources.count(source) == 1)


def _xml_namespaces(rules: Rules) -> frozenset[str]:
    """Give the prefixes of the XML namespaces that the rules' sitemap entries may use."""
    routes = [route.rule for route in rules.routes.values()]
    used = {
        "xhtml": len(rules.locales) > 1 and "sitemap" in rules.languages.hreflang,
        "image": any(route.images for route in routes),
        "video": any(route.video for route in routes),
        "news": any(route.news for route in routes),
    }
    return frozenset(name for name, is_used in used.items() if is_used)
