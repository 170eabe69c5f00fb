"""Sample the addresses that a site answers for: its rows' own URLs, aliases, old addresses and parameters.

What each address should answer is left to the policy, so one that leads nowhere does no harm.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import duckdb

from sitecanon.policy.page import Page, locale_of, page_of
from sitecanon.policy.router import Router, UrlPattern
from sitecanon.quoting import identifier
from sitecanon.rules.model import Route, Rules
from sitecanon.urls.cells import CellError, Row, cell
from sitecanon.urls.encoding import encode
from sitecanon.urls.template import Part, Placeholder, Template

ROWS_IN_DEPTH = 2
"""The fewest rows that are drawn from a group. For these, later pages and parameters are added."""

_MOST_GROUPS = 10_000
_NO_SUCH_KEY = "999999999999"  # Both a slug and an id.
_OTHER_VALUE = "99"
_STALE_SLUG = "stale"

# The filter spares the sort all but a few of a large group's rows.
_DRAW = f"""
WITH lots AS NOT MATERIALIZED (
    SELECT drawn, hash({{traits}}) AS kind, hash(drawn, $seed) / pow(2, 64) AS lot FROM {{table}} drawn),
groups AS (
    SELECT kind, count(*) AS size, min(lot) AS lowest,
        least(size, greatest({ROWS_IN_DEPTH}, least($most, ceil(size * $share)))) AS quota
    FROM lots GROUP BY kind ORDER BY kind LIMIT {_MOST_GROUPS})
SELECT drawn, size / quota, row_number() OVER (PARTITION BY kind ORDER BY lot) AS position
FROM lots JOIN groups USING (kind) WHERE lot <= greatest(lowest, (2 * quota + 50) / size)
QUALIFY position <= quota ORDER BY kind, position
"""


@dataclass(frozen=True)
class RowSample:
    """How many rows to draw from each group of rows that the rules treat alike. The default draws all."""

    share: float = 1.0
    most: int | None = None
    seed: int = 0


class SampledAddress(NamedTuple):
    url: str
    stands_for: float
    """The rows that its row stands for. 0 for an invented address, such as one with a tracking parameter."""
    in_depth: bool
    """Whether its row is among the first `ROWS_IN_DEPTH` of its group."""


def sample_addresses(
    rules: Rules,
    origin: str,
    table_of: Callable[[str], str | None],
    database: duckdb.DuckDBPyConnection,
    sample: RowSample,
) -> Iterator[SampledAddress]:
    """`table_of` is asked once for each source, and gives SQL for its rows or None. A URL may come more than once."""
    router = Router(rules)
    patterns = [p for p in (*router.patterns, *router.redirects) if not (p.paged or p.by_parameters)]
    with database.cursor() as cursor:
        for source in dict.fromkeys(route.source for route in rules.routes.values()):
            table = source and table_of(source)
            for route in (route for route in rules.routes.values() if route.source == source):
                own_patterns = [pattern for pattern in patterns if pattern.route is route]
                for row, stands_for, position in _draw(cursor, table, route, sample) if table else _literal_rows(route):
                    in_depth = position <= ROWS_IN_DEPTH
                    with suppress(CellError):  # The policy gives 500 for such a row, so there is nothing to compare.
                        for url in _row_urls(route, own_patterns, row, origin):
                            yield SampledAddress(url, stands_for, in_depth)
                        for url in _invented_urls(rules, route, row, origin) if in_depth else ():
                            yield SampledAddress(url, 0, True)


def _literal_rows(route: Route) -> Iterator[tuple[Row, float, int]]:
    rows = [dict.fromkeys(route.needs, "1")] if route.matches_anything else route.rows or ()
    return ((row, 1, position) for position, row in enumerate(rows, 1))


def _draw(
    database: duckdb.DuckDBPyConnection, table: str, route: Route, sample: RowSample
) -> Iterator[tuple[Row, float, int]]:
    """Rows are grouped by how the rules treat them, so one excluded row among millions is still drawn."""
    rule, pages = route.rule, route.rule.pages
    in_paths = [column.name for path in route.shared for hole in path.placeholders for column in hole.columns]

    def text(column: str) -> str:
        return f"trim(coalesce(drawn.{identifier(column)}::VARCHAR, ''))"

    traits = [text(column) for column in (*rule.flag_columns, rule.locale) if column]
    traits += [f"{text(column)} = ''" for column in (*in_paths, rule.canonical) if column]
    if pages and pages.total:
        total = f"coalesce(try_cast({text(pages.total)} AS DOUBLE), 0)"
        traits += [f"{total} > 0", f"{total} > {pages.size or 0}"]
    query = _DRAW.format(table=table, traits=", ".join(traits) or "0")
    database.execute(query, {"seed": sample.seed, "share": sample.share, "most": sample.most})
    while rows := database.fetchmany(2048):
        yield from rows


def _row_urls(route: Route, patterns: Sequence[UrlPattern], row: Row, origin: str) -> Iterator[str]:
    locales = [locale_of(route, row)] if route.rule.locale else route.locales
    for pattern in patterns:
        if pattern.row_locale in locales:
            yield from ((pattern.origin or origin) + path for path in _spellings(pattern.template, row))


def _spellings(template: Template, row: Row) -> Iterator[str]:
    """The path as it is built, and with each placeholder in turn spelled in its other ways: by id, another parent."""
    if template.is_stored:
        yield from filter(None, [template.build(row)])
        return
    choices = [[part] if isinstance(part, str) else _pieces(part, row) for part in template.url_parts()]
    if all(choices):
        usual = [pieces[0] for pieces in choices]
        yield "".join(usual)
        for at, pieces in enumerate(choices):
            yield from ("".join([*usual[:at], piece, *usual[at + 1 :]]) for piece in pieces[1:])


def _pieces(placeholder: Placeholder, row: Row) -> list[str]:
    own = placeholder.key(row)
    keys = (key for column in placeholder.columns for key in column.keys(cell(row[column.name])) if key != own)
    return list(dict.fromkeys(filter(None, (placeholder.build(row), *keys))))


def _invented_urls(rules: Rules, route: Route, row: Row, origin: str) -> Iterator[str]:
    for locale in [locale_of(route, row)] if route.rule.locale else route.locales:
        if locale and not route.rule.redirect_to and (page := page_of(route, row, locale)):
            paths = (*_list_pages(page), *_with_parameters(page), *_misspellings(rules, page))
            yield from ((locale.origin or origin) + path for path in paths)


def _list_pages(page: Page) -> Iterator[str]:
    """Page 1 with its number, page 2, and the first page past the end."""
    if not (suffix := page.route.suffix):
        return
    for number in (1, 2, (page.last_number or 1) + 1):
        if page.template.is_stored:
            yield suffix.added_to(page.path, number)
        elif path := _filled(page.template.url_parts(suffix, suffix.label(number)), lambda hole: hole.build(page.row)):
            yield path


def _with_parameters(page: Page) -> Iterator[str]:
    parameters = [("utm_source", "sitecanon"), *((name, "1") for name in page.route.keep_query)]
    for name, allowed in page.route.rule.indexable_query.items():
        parameters += [(name.replace("*", "x"), value) for value in (*allowed, _OTHER_VALUE)]
    for name, value in parameters:
        yield f"{page.path}{'&' if '?' in page.path else '?'}{encode(name)}={encode(value)}"


def _misspellings(rules: Rules, page: Page) -> Iterator[str]:
    """The other trailing slash, a stale decorative slug, and a key that no row has."""
    template, path = page.template, page.path
    if "trailing_slash" in rules.site.redirect and "?" not in path and path != "/":
        yield path[:-1] if path.endswith("/") else f"{path}/"
    if template.is_stored:
        yield f"{rules.base_path}/{_NO_SUCH_KEY}"
    elif page.route.source and template.placeholders:
        yield _filled(template.url_parts(), lambda hole: _NO_SUCH_KEY)
        if any(hole.decorative for hole in template.placeholders):
            yield _filled(template.url_parts(), lambda hole: _STALE_SLUG if hole.decorative else hole.build(page.row))


def _filled(parts: Sequence[Part], piece: Callable[[Placeholder], str | None]) -> str:
    """Empty where a placeholder has no value."""
    pieces = [part if isinstance(part, str) else piece(part) for part in parts]
    return "" if None in pieces else "".join(map(str, pieces))
