"""One route's query: from the rows of its source to rows of the page table."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import partial

from sitecanon.lookup.irregular import irregular_keys, is_indexable
from sitecanon.pages.sql import cells, times
from sitecanon.pages.sql.paths import Paths
from sitecanon.pages.sql.query import RowQuery, first_case
from sitecanon.pages.sql.urls import ENCODED_PATH
from sitecanon.pages.table import UNGROUPED, PageLayout, select_pages, without_credentials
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

Describe = Callable[[RowQuery, Route, PageLayout, datetime], Mapping[str, str]]
"""A function that gives more columns for a route's listed pages."""

# Page numbers are made a block at a time, because DuckDB would hold each long list whole.
_PAGES_PER_BLOCK = 2000
_UUID = "(?i: *[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12} *)"
# The reasons for which the policy finds no page at all.
_NO_PAGE = (
    ("locale IS NULL", "'unknown_locale'"),
    ("locale_code IS NULL", "'locale_not_served'"),
    ("first_path IS NULL", "'no_path'"),
)


class RouteQuery:
    """A route as SQL, in the policy's stages: read the row, find its locales and first pages, number and judge them."""

    def __init__(self, query: RowQuery, route: Route, layout: PageLayout) -> None:
        self._query = query
        self._route = route
        self._layout = layout
        self._paths = Paths(query, route, layout.locales)

    def lengths_sql(self) -> str:
        """Write a query for the number of pages that `pages` would make, and for the longest list."""
        self._add_first_pages()
        lists = self._query.select({"length": "length", "path": "first_path"})
        totals = "sum(length::DOUBLE) AS pages, max(length) AS longest, arg_max(path, length) AS path"
        return f"SELECT {totals} FROM ({lists})"

    def pages(self, patterns: Sequence[UrlPattern], describe: Describe | None, now: datetime) -> str:
        """Write the query for the route's rows of the page table. `patterns` are the router's."""
        route = self._route
        query = self._query
        columns = self._add_row_facts(now)
        self._add_first_pages()
        self._add_page_numbers()
        query.add(reason=first_case([*_NO_PAGE, *reason_cases(route)]))
        columns |= {name: name for name in ("locale", "host", "row_number", "number", "last_number", "path", "reason")}
        columns["route"] = str(self._layout.routes.index(route.name))
        columns["detail"] = self._detail_sql()
        flags = [condition.sql for condition in conditions_of(route) if condition.is_flag]
        if flags:
            columns["is_withheld"] = f"CASE WHEN first_path IS NULL THEN {' OR '.join(flags)} END"
        if route.rule.redirect_to:
            columns["target"] = self._target_sql(route.rule.redirect_to)
            return select_pages(query, columns)
        columns["pattern"] = self._pattern_sql(patterns)
        columns |= self._warning_columns()
        if route.rule.canonical:
            columns["target"] = "override"
        if route.lists_later_pages:
            columns["first_path"] = "CASE WHEN number > 1 THEN first_path END"
        if route.listable:
            columns |= self._fixed_lastmod_sql(now)
            if describe:
                columns |= describe(query, route, self._layout, now)
        return select_pages(query, columns, "number = 1 OR reason IS NULL" if route.lists_later_pages else "true")

    def _add_row_facts(self, now: datetime) -> dict[str, str]:
        """Add the columns that are the same for all of a row's pages, and give them for selecting."""
        route = self._route
        query = self._query
        rule = route.rule
        facts = cells.order(query.cell(route.order) if route.order in query.columns else None)
        if rule.group:
            facts["group_key"] = cells.group(query.cell(rule.group))
            if self._has_shared_rows:
                facts["group_key"] = f"coalesce({facts['group_key']}, {literal(UNGROUPED)} || row_number)"
        elif len(route.locales) > 1:
            facts["group_key"] = "row_number::VARCHAR"
        if isinstance(rule.lastmod, str) and route.listable:
            facts |= times.lastmod(query.cell(rule.lastmod), route.calendar, now)
        query.add(**facts)
        return {name: name for name in facts}

    def _add_first_pages(self) -> None:
        """Add the columns that conditions read. A row becomes one for each of its locales."""
        route = self._route
        query = self._query
        paths = self._paths
        rule = route.rule
        query.add(**{f"flag_{n}": cells.flag(query.cell(name)) for n, name in enumerate(rule.flag_columns)})
        if rule.canonical:
            canonical = query.cell(rule.canonical)
            unless_blank = canonical.python(lambda text, _: text if trim(text) else None)
            plain_cases = [(f"{canonical} = ''", "NULL"), (f"prefix({canonical}, 'h')", canonical.sql)]
            query.add(override=first_case(plain_cases, unless_blank))
        last = str(rule.pages.max or 1) if rule.pages else "1"
        if rule.pages and rule.pages.total:
            query.add(total=cells.total(query.cell(rule.pages.total)))
            last = f"least(greatest((total - 1) // {rule.pages.size} + 1, 1), {rule.pages.max or 'NULL'})"
        query.add(locale=self._locale_sql())
        query.add(
            locale_code=paths.by_locale(lambda locale: literal(locale.code)),
            host=paths.by_locale(lambda locale: str(self._layout.host_number(locale.origin)), otherwise="0"),
            first_path=paths.first(),
        )
        if route.suffix and route.suffix.whole:
            has_later = paths.by_template(lambda _, template: paths.builds(template.later or template))
            last = f"CASE WHEN {has_later} THEN {last} ELSE 1 END"
        query.add(origin=self._layout.origin_sql, last_number=last)
        excluded = ["first_path IS NULL"]
        excluded += [condition.sql for condition in conditions_of(route) if not condition.per_page]
        query.add(length=f"CASE WHEN {' OR '.join(excluded)} THEN 1 ELSE last_number END")

    def _locale_sql(self) -> str:
        """Write SQL for the position of each of a row's locales. It is NULL where the row's value is unknown."""
        route = self._route
        if not route.rule.locale:
            served = self._positions(route.locales)
            return str(served[0]) if len(served) == 1 else f"unnest({served}::INTEGER[])"
        cell = self._query.cell(route.rule.locale)
        names = [name for locale in route.locales for name in (locale.code, locale.value)]
        usual = [*names, *(name.replace("-", "_") for name in names)]
        if not self._has_shared_rows:
            return cells.locale(cell, lambda text: next(iter(self._positions(route.locales_of(text))), None), usual)
        choices = [(), *dict.fromkeys(route.locales_by_value.values())]
        choice = cells.locale(cell, lambda text: choices.index(route.locales_of(text)), usual)
        lists = ", ".join(str(self._positions(locales)) if locales else "[NULL]" for locales in choices)
        return f"unnest(([{lists}]::INTEGER[][])[{choice} + 1])"

    def _positions(self, locales: Sequence[Locale]) -> list[int]:
        """Give the positions of those `locales` that serve the route.

        If none does, give the first one's, so that the row is counted once as `locale_not_served`.
        """
        served = [locale for locale in locales if locale.code in self._route.templates]
        return [self._layout.locales.index(locale) for locale in served or locales[:1]]

    @property
    def _has_shared_rows(self) -> bool:
        """Whether some value of the locale column gives a row pages in several locales."""
        return any(len(self._positions(locales)) > 1 for locales in self._route.locales_by_value.values())

    def _add_page_numbers(self) -> None:
        """Turn each first page into one row for each page of its list, with its `number` and `path`."""
        query = self._query
        suffix = self._route.suffix
        if not (suffix and self._route.lists_later_pages):
            query.add(number="1", path="first_path")
            return
        query.add(block=f"unnest(generate_series(1, length, {_PAGES_PER_BLOCK}))")
        query.add(number=f"unnest(generate_series(block, least(block + {_PAGES_PER_BLOCK - 1}, length)))")
        query.add(path=first_case([("number = 1", "first_path")], self._paths.later(suffix)))

    def _pattern_sql(self, patterns: Sequence[UrlPattern]) -> str:
        """Write SQL for the position of the pattern that spells the page's URL."""
        route = self._route
        numbers: dict[tuple[Locale, str, bool, bool], int] = {}
        for number, pattern in enumerate(patterns):
            if pattern.route is route and not pattern.redirect_reason:
                key = pattern.locale, pattern.template.text, pattern.paged, pattern.by_parameters
                numbers.setdefault(key, number)

        def pattern_of(locale: Locale, template: Template) -> str:
            first = numbers[locale, template.text, False, False]
            cases = []
            if route.lists_later_pages and template.later:
                cases.append(("number > 1", str(numbers[locale, template.later.text, True, False])))
            if template.is_stored:
                cases.append(("contains(first_path, '?')", str(numbers[locale, template.text, False, True])))
            if route.lists_later_pages and not template.query:
                cases.append(("number > 1", str(numbers.get((locale, template.text, True, False), first))))
            return first_case(cases, str(first))

        return self._paths.by_template(pattern_of)

    def _target_sql(self, redirect: RedirectTo) -> str:
        """Write SQL for the absolute URL that a row redirects to, as `redirects.target_of` finds it."""
        query = self._query
        layout = self._layout
        target = self._route.target
        if target:

            def target_locale(locale: Locale) -> str:
                same = (
                    other for other in target.locales if other.code == locale.code and other.code in target.templates
                )
                return str(layout.locales.index(next(same, target.locales[0])))

            paths = Paths(query, target, layout.locales, query.let(self._paths.by_locale(target_locale)))
            origin = paths.by_locale(lambda locale: literal(locale.origin or layout.origins[0]))
            return f"{origin} || {paths.first()}"
        url = literal(redirect_target(redirect.url or "") or "")
        if redirect.column:
            cell = query.cell(redirect.column)
            in_python = cell.python(lambda text, _: redirect_target(text))
            url = query.let(first_case([(cell.matches(ENCODED_PATH), cell.sql)], in_python))
        return f"CASE WHEN prefix({url}, '/') THEN origin || {url} ELSE {url} END"

    def _detail_sql(self) -> str:
        """Write SQL for what a person needs to see why a row is excluded."""
        query = self._query
        locale = self._route.rule.locale
        names = dict.fromkeys(column.name for column in self._paths.pieces)
        path_values = "".join(f", {literal(f'{name}=')} || {query.cell(name)}" for name in names)
        details = "".join(
            f", CASE WHEN reason = '{condition.reason}' AND {condition.sql} THEN {condition.detail} END"
            for condition in conditions_of(self._route)
            if condition.detail
        )
        return f"""
            CASE WHEN reason IS NULL THEN NULL
                 WHEN locale_code IS NULL THEN {query.cell(locale) if locale else "NULL"}
                 WHEN path IS NULL THEN {without_credentials(f"concat_ws(' ', NULL{path_values})")}
                 ELSE nullif(concat_ws(', ', NULL{details}), '') END"""

    def _warning_columns(self) -> dict[str, str]:
        """Write SQL for the columns that quote values which a column's type treats in an unexpected way."""
        cases: dict[str, list[tuple[str, str]]] = {}
        for column, piece in self._paths.pieces.items():
            kind = column.type
            cell = self._query.cell(column.name)
            if isinstance(kind, Slug) and kind.beside_id:
                is_digits = f"{piece} IS NULL AND {cell.matches(' *[0-9]+ *')}"
                cases.setdefault("digit_slug", []).append((is_digits, cell.sql))
            if isinstance(kind, Slug) and not isinstance(kind, Path):
                cases.setdefault("slash_in_slug", []).append((f"contains({piece}, '%2F')", cell.sql))
            if isinstance(kind, Id):
                cases.setdefault("uuid_as_id", []).append((f"{piece} IS NULL AND {cell.matches(_UUID)}", cell.sql))
        if self._route.indexed_only:
            cases["needs_scan"] = list(self._needs_scan_cases())
        return {name: first_case(column_cases) for name, column_cases in cases.items()}

    def _needs_scan_cases(self) -> Iterator[tuple[str, str]]:
        """Write an SQL case for each column: the condition that its value is irregular, and that value.

        An irregular value, such as a padded slug, is stored in a form that a look-up by index does not ask for.
        """
        for templates in self._route.templates.values():
            holes = [hole for hole in templates[0].placeholders if not hole.decorative]
            indexed = [hole for hole in holes if is_indexable([(column, "") for column in hole.columns])]
            for hole in indexed or holes:
                for column in hole.columns:
                    cell = self._query.cell(column.name)
                    piece = self._paths.pieces[column]
                    key = cell.python(partial(_irregular_key, column))
                    yield f"CASE WHEN {piece} <> {cell} THEN {key} END IS NOT NULL", cell.sql

    def _fixed_lastmod_sql(self, now: datetime) -> dict[str, str]:
        """Write SQL for the column `lastmod` from the dates in the rule file itself. Without any, give no column."""
        days = fixed_lastmods(self._route, now)
        if not days:
            return {}

        def lastmod_of(locale: Locale) -> str:
            day = days.get(locale.code)
            return literal(day) if day else "NULL"

        return {"lastmod": self._paths.by_locale(lastmod_of)}


def reason_cases(route: Route) -> list[tuple[str, str]]:
    """Give the cases for the column `reason`: SQL for each condition that keeps a page out, and for its reason."""
    return [(condition.sql, f"'{condition.reason}'") for condition in conditions_of(route)]


def fixed_lastmods(route: Route, now: datetime) -> dict[str, str | None]:
    """Give the `lastmod` that the rule file itself holds for a route, by the code of each locale."""
    fixed = route.rule.lastmod
    if fixed is None or isinstance(fixed, str):
        return {}
    by_code = fixed if isinstance(fixed, dict) else dict.fromkeys(route.templates, fixed)
    return {spell_code(code): route.calendar.lastmod(write_time(day), "", now) for code, day in by_code.items()}


def _irregular_key(column: Column, text: str, _: str) -> str | None:
    return next(irregular_keys(column, text), None)
