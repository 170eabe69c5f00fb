"""The addresses that a site answers for but does not list, derived from a few rows of every kind."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress

import pyarrow as pa

from sitecanon.check.ledger import Ledger
from sitecanon.policy.page import Page, locale_of, page_of
from sitecanon.policy.routing import Router, UrlPattern
from sitecanon.quoting import identifier
from sitecanon.rules.model import Route, Rules
from sitecanon.urls.cells import CellError, Row, cell
from sitecanon.urls.encoding import encode
from sitecanon.urls.template import Part, Placeholder

Batches = Callable[[str], Iterable[pa.RecordBatch]]
"""Gives a source's rows, by its name."""

ROWS_IN_DEPTH = 2
"""Of each kind of row, this many also have their later pages and their parameters tried."""

_NO_SUCH_KEY = "999999999999"  # Both a slug and an id.
_OTHER_VALUE = "99"


def probe_paths(rules: Rules, batches: Batches, ledger: Ledger, rows_of_a_kind: int, seed: int) -> Iterator[str]:
    """Paths to ask for. What each should answer is left to the policy, so a path that leads nowhere does no harm."""
    forms = [form for form in Router(rules).patterns if not form.paged]
    for source in dict.fromkeys(route.source for route in rules.routes.values()):
        loaded = source is not None and _load(ledger, batches(source))
        for route in (route for route in rules.routes.values() if route.source == source):
            kinds = _kinds_of_row(ledger, route, rows_of_a_kind, seed) if loaded else [_literal_rows(route)]
            own_forms = [form for form in forms if form.route is route]
            for rows in kinds:
                for number, row in enumerate(rows[: max(rows_of_a_kind, len(route.rows or ()))]):
                    with suppress(CellError):  # The policy gives 500 for such a row, so there is nothing to compare.
                        yield from _paths(rules, route, own_forms, row, in_depth=number < ROWS_IN_DEPTH)


def _literal_rows(route: Route) -> Sequence[Row]:
    return [dict.fromkeys(route.needs, "1")] if route.matches_anything else route.rows or ()


def _load(ledger: Ledger, batches: Iterable[pa.RecordBatch]) -> bool:
    loaded = False
    ledger.database.execute("DROP TABLE IF EXISTS source_rows")
    for batch in batches:
        rows = ledger.database.from_arrow(pa.table(batch))
        rows.insert_into("source_rows") if loaded else rows.create("source_rows")
        loaded = True
    return loaded


def _kinds_of_row(ledger: Ledger, route: Route, each: int, seed: int) -> list[list[Row]]:
    """Rows are of one kind where the rules treat them alike, so one excluded row among millions is still drawn."""
    rule, pages = route.rule, route.rule.pages
    in_paths = [column.name for path in route.shared for hole in path.placeholders for column in hole.columns]

    def text(column: str) -> str:
        return f"trim(coalesce({identifier(column)}::VARCHAR, ''))"

    traits = [text(column) for column in (*rule.noindex_if, *rule.noindex_unless, rule.locale) if column]
    traits += [f"{text(column)} = ''" for column in (*in_paths, rule.canonical) if column]
    if pages and pages.total:
        total = f"coalesce(try_cast({text(pages.total)} AS DOUBLE), 0)"
        traits += [f"{total} > 0", f"{total} > {pages.size or 0}"]
    query = f"""
    SELECT min_by(drawn, hash(drawn, ?), ?) AS rows FROM source_rows drawn
    GROUP BY {", ".join(traits) or "()"} ORDER BY hash(rows) LIMIT 10000"""
    return [rows for (rows,) in ledger.rows(query, seed, min(each, 100_000)) if rows]


def _paths(rules: Rules, route: Route, forms: Sequence[UrlPattern], row: Row, in_depth: bool) -> Iterator[str]:
    locales = [locale_of(route, row)] if route.rule.locale else route.locales
    for form in forms:
        if form.row_locale in locales:
            yield from _spellings(form.template.url_parts(), row)
    for locale in locales if in_depth else ():
        if locale and (page := page_of(route, row, locale)):
            yield from _variants(rules, page)


def _spellings(parts: Sequence[Part], row: Row) -> Iterator[str]:
    """The path as it is built, and with each placeholder in turn spelled in its other ways: by id, another parent."""
    choices = [[part] if isinstance(part, str) else _pieces(part, row) for part in parts]
    if all(choices):
        usual = [pieces[0] for pieces in choices]
        yield "".join(usual)
        for at, pieces in enumerate(choices):
            yield from ("".join([*usual[:at], piece, *usual[at + 1 :]]) for piece in pieces[1:])


def _pieces(placeholder: Placeholder, row: Row) -> list[str]:
    keys = (key for column in placeholder.columns for key in column.keys(cell(row[column.name])))
    return list(dict.fromkeys(filter(None, (placeholder.build(row), *keys))))


def _variants(rules: Rules, page: Page) -> Iterator[str]:
    route, template, path = page.route, page.template, page.path
    for number in (1, 2, (page.last_number or 1) + 1) if route.suffix else ():
        yield from list(_spellings(template.url_parts(route.suffix, str(number)), page.row))[:1]
    parameters = [("utm_source", "sitecanon"), *((name, "1") for name in route.keep_query)]
    for name, allowed in route.rule.indexable_query.items():
        parameters += [(name, value) for value in (*allowed, _OTHER_VALUE)]
    for name, value in parameters:
        yield f"{path}{'&' if '?' in path else '?'}{encode(name)}={encode(value)}"
    if "trailing_slash" in rules.site.redirect and "?" not in path and path != "/":
        yield path[:-1] if path.endswith("/") else f"{path}/"
    if route.source and template.placeholders:
        yield "".join(part if isinstance(part, str) else _NO_SUCH_KEY for part in template.url_parts())
