"""One route's query: from the rows of its source to rows of the page table."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import partial

from sitecanon.lookup.irregular import irregular_keys, is_indexable
from sitecanon.pages.sql import cells, times
from sitecanon.pages.sql.paths import Paths
from sitecanon.pages.sql.query import RowQuery, first_case
from sitecanon.pages.sql.urls import ENCODED_PATH
from sitecanon.pages.table import Layout, select_pages, shown
from sitecanon.policy.conditions import conditions_of
from sitecanon.policy.router import UrlPattern
from sitecanon.quoting import literal
from sitecanon.rules.model import Route
from sitecanon.rules.schema.locales import Locale
from sitecanon.rules.schema.routes import RedirectTo
from sitecanon.urls.columns import Column, Id, Path, Slug
from sitecanon.urls.encoding import trim
from sitecanon.urls.hreflang import spell_code
from sitecanon.urls.stored import redirect_target
from sitecanon.urls.template import Template
from sitecanon.urls.times import write_time

Describe = Callable[[RowQuery, Route, Layout, datetime], Mapping[str, str]]
"""Gives more columns for a route's listed pages."""

# Page numbers are made a block at a time, because DuckDB would hold each long list whole.
_BLOCK = 2000
_UUID = "(?i: *[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12} *)"


class RouteQuery:
    """Its stages are the policy's: read the row, find its locales and first pages, number them, and judge each."""

    def __init__(self, query: RowQuery, route: Route, layout: Layout) -> None:
        self._query, self._route, self._layout = query, route, layout
        self._paths = Paths(query, route, layout.locales)

    def lengths(self) -> str:
        """A query for the number of pages that `pages` would make, and for the longest list."""
        self._first_pages()
        lists = self._query.select({"length": "length", "path": "first_path"})
        totals = "sum(length::DOUBLE) AS pages, max(length) AS longest, arg_max(path, length) AS path"
        return f"SELECT {totals} FROM ({lists})"

    def pages(self, patterns: Sequence[UrlPattern], describe: Describe | None, now: datetime) -> str:
        """`patterns` are the router's."""
        route, query = self._route, self._query
        columns = self._facts(now)
        self._first_pages()
        self._number()
        query.add(reason=first_case([*_NO_PAGE, *((c.sql, f"'{c.reason}'") for c in conditions_of(route))]))
        columns |= {name: name for name in ("locale", "host", "row_number", "number", "last_number", "path", "reason")}
        columns |= {"route": str(self._layout.routes.index(route.name)), "detail": self._detail()}
        if flags := [found.sql for found in conditions_of(route) if found.is_flag]:
            columns["is_withheld"] = f"CASE WHEN first_path IS NULL THEN {' OR '.join(flags)} END"
        if redirect := route.rule.redirect_to:
            return select_pages(query, columns | {"target": self._target(redirect)})
        columns |= {"pattern": self._pattern(patterns), **self._doubts()}
        if route.rule.canonical:
            columns["target"] = "override"
        if route.lists_later_pages:
            columns["first_path"] = "CASE WHEN number > 1 THEN first_path END"
        if route.listable:
            columns |= self._fixed_lastmod(now) | dict(describe(query, route, self._layout, now) if describe else {})
        return select_pages(query, columns, "number = 1 OR reason IS NULL" if route.lists_later_pages else "true")

    def _facts(self, now: datetime) -> dict[str, str]:
        """The columns that are the same for all of a row's pages."""
        route, query, rule = self._route, self._query, self._route.rule
        facts = cells.order(query.cell(route.order) if route.order in query.columns else None)
        if rule.group:
            facts["group_key"] = cells.group(query.cell(rule.group))
        elif len(route.locales) > 1:
            facts["group_key"] = "row_number::VARCHAR"
        if isinstance(rule.lastmod, str) and route.listable:
            facts |= times.lastmod(query.cell(rule.lastmod), route.calendar, now)
        query.add(**facts)
        return {name: name for name in facts}

    def _first_pages(self) -> None:
        """Add the columns that conditions read. A row with no locale column becomes one for each locale."""
        route, query, paths, rule = self._route, self._query, self._paths, self._route.rule
        query.add(**{f"flag_{n}": cells.flag(query.cell(name)) for n, name in enumerate(rule.flag_columns)})
        if rule.canonical:
            own = query.cell(rule.canonical)
            padded = own.python(lambda text, _: text if trim(text) else None)
            query.add(override=first_case([(f"{own} = ''", "NULL"), (f"prefix({own}, 'h')", own.sql)], padded))
        last = str(rule.pages.max or 1) if rule.pages else "1"
        if rule.pages and rule.pages.total:
            query.add(total=cells.total(query.cell(rule.pages.total)))
            last = f"least(greatest((total - 1) // {rule.pages.size} + 1, 1), {rule.pages.max or 'NULL'})"
        query.add(locale=self._locale())
        query.add(
            locale_code=paths.by_locale(lambda locale: literal(locale.code)),
            host=paths.by_locale(lambda locale: str(self._layout.host_of(locale.origin)), otherwise="0"),
            first_path=paths.first(),
        )
        if route.suffix and route.suffix.whole:
            has_later = paths.by_template(lambda _, template: paths.builds(template.later or template))
            last = f"CASE WHEN {has_later} THEN {last} ELSE 1 END"
        query.add(origin=self._layout.origin_sql, last_number=last)
        excluded = ["first_path IS NULL", *(found.sql for found in conditions_of(route) if not found.per_page)]
        query.add(length=f"CASE WHEN {' OR '.join(excluded)} THEN 1 ELSE last_number END")

    def _locale(self) -> str:
        route, locales = self._route, self._layout.locales
        if not route.rule.locale:
            served = [locales.index(locale) for locale in route.locales if locale.code in route.templates]
            return str(served[0]) if len(served) == 1 else f"unnest({served}::INTEGER[])"
        names = [name for locale in route.locales for name in (locale.code, locale.value)]
        return cells.locale(
            self._query.cell(route.rule.locale),
            lambda text: locales.index(found) if (found := route.locale_of(text)) else None,
            usual=[*names, *(name.replace("-", "_") for name in names)],
        )

    def _number(self) -> None:
        query, suffix = self._query, self._route.suffix
        if not (suffix and self._route.lists_later_pages):
            query.add(number="1", path="first_path")
            return
        query.add(block=f"unnest(generate_series(1, length, {_BLOCK}))")
        query.add(number=f"unnest(generate_series(block, least(block + {_BLOCK - 1}, length)))")
        query.add(path=first_case([("number = 1", "first_path")], self._paths.later(suffix)))

    def _pattern(self, patterns: Sequence[UrlPattern]) -> str:
        """The position of the pattern that spells the page's URL."""
        route = self._route
        own = [(n, p) for n, p in enumerate(patterns) if p.route is route and not p.redirect_reason]
        numbers = {(p.locale, p.template.text, p.paged, p.by_parameters): n for n, p in reversed(own)}

        def of(locale: Locale, template: Template) -> str:
            cases, first = [], numbers[locale, template.text, False, False]
            if route.lists_later_pages and template.later:
                cases.append(("number > 1", str(numbers[locale, template.later.text, True, False])))
            if template.is_stored:
                cases.append(("contains(first_path, '?')", str(numbers[locale, template.text, False, True])))
            if route.lists_later_pages and not template.query:
                cases.append(("number > 1", str(numbers.get((locale, template.text, True, False), first))))
            return first_case(cases, str(first))

        return self._paths.by_template(of)

    def _target(self, redirect: RedirectTo) -> str:
        """`redirects.target_of`, as an absolute URL."""
        query, layout, target = self._query, self._layout, self._route.target
        if target:

            def served(locale: Locale) -> str:
                same = (other for other in target.locales if other.code == locale.code in target.templates)
                return str(layout.locales.index(next(same, target.locales[0])))

            paths = Paths(query, target, layout.locales, query.let(self._paths.by_locale(served)))
            return f"{paths.by_locale(lambda locale: literal(locale.origin or layout.origins[0]))} || {paths.first()}"
        url = literal(redirect_target(redirect.url or "") or "")
        if redirect.column:
            cell = query.cell(redirect.column)
            other = cell.python(lambda text, _: redirect_target(text))
            url = query.let(first_case([(cell.matches(ENCODED_PATH), cell.sql)], other))
        return f"CASE WHEN prefix({url}, '/') THEN origin || {url} ELSE {url} END"

    def _detail(self) -> str:
        """What a person needs to see why a row is excluded."""
        query, locale = self._query, self._route.rule.locale
        names = dict.fromkeys(column.name for column in self._paths.pieces)
        held = "".join(f", {literal(f'{name}=')} || {query.cell(name)}" for name in names)
        details = "".join(
            f", CASE WHEN reason = '{found.reason}' AND {found.sql} THEN {found.detail} END"
            for found in conditions_of(self._route)
            if found.detail
        )
        return f"""
            CASE WHEN reason IS NULL THEN NULL
                 WHEN locale_code IS NULL THEN {query.cell(locale) if locale else "NULL"}
                 WHEN path IS NULL THEN {shown(f"concat_ws(' ', NULL{held})")}
                 ELSE nullif(concat_ws(', ', NULL{details}), '') END"""

    def _doubts(self) -> dict[str, str]:
        """The values that a column's type treats in a way that the user may not expect."""
        doubts: dict[str, list[tuple[str, str]]] = {}
        for column, built in self._paths.pieces.items():
            kind, cell = column.type, self._query.cell(column.name)
            if isinstance(kind, Slug) and kind.beside_id:
                doubts.setdefault("digit_slug", []).append(
                    (f"{built} IS NULL AND {cell.matches(' *[0-9]+ *')}", cell.sql)
                )
            if isinstance(kind, Slug) and not isinstance(kind, Path):
                doubts.setdefault("slash_in_slug", []).append((f"contains({built}, '%2F')", cell.sql))
            if isinstance(kind, Id):
                doubts.setdefault("uuid_as_id", []).append((f"{built} IS NULL AND {cell.matches(_UUID)}", cell.sql))
        if self._route.indexed_only:
            doubts["needs_scan"] = list(self._irregular_values())
        return {name: first_case(cases) for name, cases in doubts.items()}

    def _irregular_values(self) -> Iterator[tuple[str, str]]:
        """Where a look-up by index alone would miss the row."""
        for template in (own[0] for own in self._route.templates.values()):
            holes = [hole for hole in template.placeholders if not hole.decorative]
            indexed = [hole for hole in holes if is_indexable([(column, "") for column in hole.columns])]
            for column in (column for hole in indexed or holes for column in hole.columns):
                cell, built = self._query.cell(column.name), self._paths.pieces[column]
                key = cell.python(partial(_irregular_key, column))
                yield f"CASE WHEN {built} <> {cell} THEN {key} END IS NOT NULL", cell.sql

    def _fixed_lastmod(self, now: datetime) -> dict[str, str]:
        if not (days := fixed_lastmods(self._route, now)):
            return {}
        return {"lastmod": self._paths.by_locale(lambda own: literal(day) if (day := days.get(own.code)) else "NULL")}


def fixed_lastmods(route: Route, now: datetime) -> dict[str, str | None]:
    """Give the `lastmod` that the rule file itself holds for a route, by the code of each locale."""
    fixed = route.rule.lastmod
    if fixed is None or isinstance(fixed, str):
        return {}
    by_code = fixed if isinstance(fixed, dict) else dict.fromkeys(route.templates, fixed)
    return {spell_code(code): route.calendar.lastmod(write_time(day), "", now) for code, day in by_code.items()}


def _irregular_key(column: Column, text: str, _: str) -> str | None:
    return next(irregular_keys(column, text), None)


# The reasons for which the policy finds no page at all.
_NO_PAGE = (
    ("locale IS NULL", "'unknown_locale'"),
    ("locale_code IS NULL", "'locale_not_served'"),
    ("first_path IS NULL", "'no_path'"),
)
