"""The pages of fixed routes. A query for each would take milliseconds, so routes that are alike share one."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from sitecanon.pages.routes import Describe, fixed_lastmods, reason_cases
from sitecanon.pages.rows import SourceRows, literal_rows
from sitecanon.pages.sql import cells
from sitecanon.pages.sql.query import RowQuery, first_case
from sitecanon.pages.table import PageLayout, select_pages
from sitecanon.pages.workspace import Workspace
from sitecanon.policy.router import UrlPattern
from sitecanon.rules.model import Route
from sitecanon.urls.cells import Row

_VARYING_KEYS = {"paths", "localized", "section", "lastmod"}
"""The keys in which routes that share a query may differ."""


def is_fixed(route: Route) -> bool:
    """Tell whether a route has one page in each locale, at a path with no placeholder and no query."""
    return route.rows == ({},) and not (route.rule.pages or route.rule.redirect_to or route.has_query_urls)


def fixed_queries(
    workspace: Workspace,
    routes: Iterable[Route],
    patterns: Sequence[UrlPattern],
    layout: PageLayout,
    describe: Describe | None,
    now: datetime,
) -> Iterator[tuple[SourceRows, str]]:
    """Give, for each group of routes that are alike, a row for each of their pages and the query for those rows."""
    pattern_numbers: dict[tuple[Route, str, str], int] = {}
    for number, pattern in enumerate(patterns):
        if not pattern.redirect_reason:
            pattern_numbers.setdefault((pattern.route, pattern.locale.code, pattern.template.text), number)
    route_numbers = {name: number for number, name in enumerate(layout.routes)}

    def rows_of(route: Route) -> Iterator[Row]:
        lastmods = fixed_lastmods(route, now) if route.listable else {}
        for locale in route.locales:
            templates = route.templates.get(locale.code)
            if not templates:
                continue
            template = templates[0]
            yield {
                "route": route_numbers[route.name],
                "locale": layout.locales.index(locale),
                "locale_code": locale.code,
                "host": layout.host_number(locale.origin),
                "path": template.build({}),
                "pattern": pattern_numbers[route, locale.code, template.text],
                "lastmod": lastmods.get(locale.code),
            }

    groups: dict[str, list[Route]] = {}
    for route in routes:
        groups.setdefault(route.rule.model_dump_json(exclude=_VARYING_KEYS), []).append(route)
    for alike in groups.values():
        rows = literal_rows(workspace, "fixed routes", [row for route in alike for row in rows_of(route)])
        yield rows, _fixed_pages_sql(rows.query(), alike[0], layout, describe, now)


def _fixed_pages_sql(
    query: RowQuery, route: Route, layout: PageLayout, describe: Describe | None, now: datetime
) -> str:
    """Write the query for the pages of a group of routes like `route`, as `RouteQuery.pages` does for one route."""
    inputs = {name: query.cell(name).sql for name in query.columns}
    inputs["host"] = f"{inputs['host']}::INTEGER"
    inputs["lastmod"] = f"nullif({inputs['lastmod']}, '')"
    query.add(**inputs)
    query.add(origin=layout.origin_sql)
    query.add(reason=first_case(reason_cases(route)))
    columns = {name: name for name in ("route", "locale", "host", "path", "pattern", "lastmod", "reason")}
    columns |= {"row_number": "0", "number": "1", "last_number": "1", **cells.order(None)}
    if len(route.locales) > 1:
        columns["group_key"] = "'0'"
    if describe and route.listable:
        columns |= describe(query, route, layout, now)
    return select_pages(query, columns)
