"""Sample the URLs that a site responds to: its rows' own URLs, aliases, old URLs and parameters.

The right response to each URL is left to the policy, so one that leads nowhere does no harm.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import duckdb

from sitecanon.policy.page import Page, locales_of, page_of
from sitecanon.policy.router import Router, UrlPattern
from sitecanon.quoting import identifier
from sitecanon.rules.model import Route, Rules
from sitecanon.urls.cells import CellError, Row, cell
from sitecanon.urls.encoding import encode
from sitecanon.urls.template import Part, Placeholder, Template

ROWS_IN_DEPTH = 2
"""The fewest rows that are drawn from a group. For these, later pages and parameters are added."""

_MAX_GROUPS = 10_000
_NO_SUCH_KEY = "999999999999"  # Both a slug and an id.
_OTHER_VALUE = "99"
_STALE_SLUG = "stale"

_DrawnRow = tuple[Row, float, int]
"""A row, the number of rows that it stands for, and its position in its group, from 1."""

# The filter spares the sort all but a few of a large group's rows.
_DRAW = f"""
WITH lots AS NOT MATERIALIZED (
    SELECT drawn, hash({{traits}}) AS kind, hash(drawn, $seed) / pow(2, 64) AS lot FROM {{table}} drawn),
groups AS (
    SELECT kind, count(*) AS size, min(lot) AS lowest,
        least(size, greatest({ROWS_IN_DEPTH}, least($max_rows, ceil(size * $share)))) AS quota
    FROM lots GROUP BY kind ORDER BY kind LIMIT {_MAX_GROUPS})
SELECT drawn, size / quota, row_number() OVER (PARTITION BY kind ORDER BY lot) AS position
FROM lots JOIN groups USING (kind) WHERE lot <= greatest(lowest, (2 * quota + 50) / size)
QUALIFY position <= quota ORDER BY kind, position
"""


@dataclass(frozen=True)
class RowSample:
    """How many rows to draw from each group of rows that the rules treat alike. The default draws all."""

    share: float = 1.0
    max_rows: int | None = None
    seed: int = 0


class SampledUrl(NamedTuple):
    url: str
    stands_for: float
    """The rows that its row stands for. 0 for an invented URL, such as one with a tracking parameter."""
    in_depth: bool
    """Whether its row is among the first `ROWS_IN_DEPTH` of its group."""


def sample_urls(
    rules: Rules,
    origin: str,
    table_of: Callable[[str], str | None],
    database: duckdb.DuckDBPyConnection,
    sample: RowSample,
) -> Iterator[SampledUrl]:
    """Draw rows from each route, and give their URLs. A URL may come more than once.

    `table_of` is called once for each source, and gives SQL for its rows or None.
    """
    router = Router(rules)
    patterns = [p for p in (*router.patterns, *router.redirects) if not (p.paged or p.by_parameters)]
    with database.cursor() as cursor:
        for source in dict.fromkeys(route.source for route in rules.routes.values()):
            table = table_of(source) if source else None
            routes = [route for route in rules.routes.values() if route.source == source]
            for route in routes:
                rows = _draw_rows(cursor, table, route, sample) if table else _literal_rows(route)
                route_patterns = [pattern for pattern in patterns if pattern.route is route]
                yield from _sample_route_urls(rules, route, route_patterns, rows, origin)


def _sample_route_urls(
    rules: Rules, route: Route, patterns: Sequence[UrlPattern], rows: Iterable[_DrawnRow], origin: str
) -> Iterator[SampledUrl]:
    """Give the URLs of each drawn row, and invented ones for the first of each group. Unreadable rows are skipped."""
    for row, stands_for, position in rows:
        in_depth = position <= ROWS_IN_DEPTH
        with suppress(CellError):  # The policy gives 500 for such a row, so there is nothing to compare.
            for url in _row_urls(route, patterns, row, origin):
                yield SampledUrl(url, stands_for, in_depth)
            if in_depth:
                for url in _invented_urls(rules, route, row, origin):
                    yield SampledUrl(url, 0, True)


def _literal_rows(route: Route) -> Iterator[_DrawnRow]:
    rows = [dict.fromkeys(route.needs, "1")] if route.matches_anything else route.rows or ()
    return ((row, 1, position) for position, row in enumerate(rows, 1))


def _draw_rows(database: duckdb.DuckDBPyConnection, table: str, route: Route, sample: RowSample) -> Iterator[_DrawnRow]:
    """Draw rows from each group that the rules treat alike, so that one excluded row among millions is still drawn."""
    rule = route.rule
    pages = rule.pages
    in_paths = [column.name for path in route.shared for hole in path.placeholders for column in hole.columns]

    def text(column: str) -> str:
        return f"trim(coalesce(drawn.{identifier(column)}::VARCHAR, ''))"

    traits = [text(column) for column in (*rule.flag_columns, rule.locale) if column]
    traits += [f"{text(column)} = ''" for column in (*in_paths, rule.canonical) if column]
    if pages and pages.total:
        total = f"coalesce(try_cast({text(pages.total)} AS DOUBLE), 0)"
        traits += [f"{total} > 0", f"{total} > {pages.size or 0}"]
    query = _DRAW.format(table=table, traits=", ".join(traits) or "0")
    database.execute(query, {"seed": sample.seed, "share": sample.share, "max_rows": sample.max_rows})
    while rows := database.fetchmany(2048):
        yield from rows


def _row_urls(route: Route, patterns: Sequence[UrlPattern], row: Row, origin: str) -> Iterator[str]:
    locales = locales_of(route, row)
    for pattern in patterns:
        if pattern.row_locale in locales:
            yield from ((pattern.origin or origin) + path for path in _spellings(pattern.template, row))


def _spellings(template: Template, row: Row) -> Iterator[str]:
    """Give a row's path, and then that path with each placeholder in turn spelled otherwise, such as by id."""
    if template.is_stored:
        path = template.build(row)
        if path:
            yield path
        return
    choices = [[part] if isinstance(part, str) else _pieces(part, row) for part in template.url_parts()]
    if all(choices):
        usual = [pieces[0] for pieces in choices]
        yield "".join(usual)
        for position, pieces in enumerate(choices):
            yield from ("".join([*usual[:position], piece, *usual[position + 1 :]]) for piece in pieces[1:])


def _pieces(placeholder: Placeholder, row: Row) -> list[str]:
    """Give the pieces of URL by which a placeholder finds the row, starting with the one that it builds."""
    own_key = placeholder.key(row)
    keys = (key for column in placeholder.columns for key in column.keys(cell(row[column.name])) if key != own_key)
    return list(dict.fromkeys(filter(None, (placeholder.build(row), *keys))))


def _invented_urls(rules: Rules, route: Route, row: Row, origin: str) -> Iterator[str]:
    """Make up the URLs around a row's page that a crawler might request: later pages, parameters and misspellings."""
    if route.rule.redirect_to:
        return
    for locale in locales_of(route, row):
        page = page_of(route, row, locale)
        if page:
            paths = (*_list_pages(page), *_paths_with_parameters(page), *_misspellings(rules, page))
            yield from ((locale.origin or origin) + path for path in paths)


def _list_pages(page: Page) -> Iterator[str]:
    """Give the paths of page 1 with its number, of page 2, and of the first page past the end."""
    suffix = page.route.suffix
    if not suffix:
        return
    for number in (1, 2, (page.last_number or 1) + 1):
        if page.template.is_stored:
            yield suffix.added_to(page.path, number)
            continue
        parts = page.template.url_parts(suffix, suffix.label(number))
        path = _filled(parts, lambda hole: hole.build(page.row))
        if path:
            yield path


def _paths_with_parameters(page: Page) -> Iterator[str]:
    """Give the page's path with one parameter added at a time: a tracking one, and each that the route's rules name."""
    parameters = [("utm_source", "sitecanon"), *((name, "1") for name in page.route.keep_query)]
    for name, allowed in page.route.rule.indexable_query.items():
        parameters += [(name.replace("*", "x"), value) for value in (*allowed, _OTHER_VALUE)]
    separator = "&" if "?" in page.path else "?"
    for name, value in parameters:
        yield f"{page.path}{separator}{encode(name)}={encode(value)}"


def _misspellings(rules: Rules, page: Page) -> Iterator[str]:
    """Give the page's path with the other trailing slash, a stale decorative slug, and a key that no row has."""
    template = page.template
    path = page.path
    if "trailing_slash" in rules.site.redirect and "?" not in path and path != "/":
        yield path[:-1] if path.endswith("/") else f"{path}/"
    if template.is_stored:
        yield f"{rules.base_path}/{_NO_SUCH_KEY}"
    elif page.route.source and template.placeholders:
        yield _filled(template.url_parts(), lambda hole: _NO_SUCH_KEY)
        if any(hole.decorative for hole in template.placeholders):
            yield _filled(template.url_parts(), lambda hole: _STALE_SLUG if hole.decorative else hole.build(page.row))


def _filled(parts: Sequence[Part], piece: Callable[[Placeholder], str | None]) -> str:
    """Join the parts of a path, with `piece` for each placeholder. Give "" where a placeholder has no value."""
    pieces = [part if isinstance(part, str) else piece(part) for part in parts]
    return "" if None in pieces else "".join(map(str, pieces))
