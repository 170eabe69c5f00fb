"""One route's query: from rows of its source to rows of the page table."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from sitecanon.build.extensions import FAULT_MARK, Extensions
from sitecanon.build.layout import Layout
from sitecanon.build.sql import values as sql
from sitecanon.build.sql.lastmod import UNUSABLE, lastmod
from sitecanon.build.sql.pieces import piece
from sitecanon.build.sql.values import Value
from sitecanon.build.workspace import Workspace
from sitecanon.quoting import literal
from sitecanon.rules.locales import Locale
from sitecanon.rules.model import Route
from sitecanon.urls.columns import Column, Slug
from sitecanon.urls.encoding import trim
from sitecanon.urls.hreflang import spell_code
from sitecanon.urls.listed import MAX_URL_LENGTH, ListedUrl, absolute_url
from sitecanon.urls.template import Part, Placeholder, Template
from sitecanon.urls.times import write_time

MAX_PAGES_OF_A_LIST = 10_000_000
TOO_MANY_PAGES = "a list has too many pages"

COLUMNS = {
    **dict.fromkeys(("route", "locale", "series"), "SMALLINT"),  # Positions in the layout's lists.
    "form": "INTEGER",
    "row_number": "BIGINT",
    "number": "INTEGER",  # The page's number in its list.
    "last_number": "BIGINT",
    "order_number": "DOUBLE",
    "claim": "UBIGINT",  # The hash of a first page's path.
    "group_hash": "INTEGER",
    **dict.fromkeys(("order_text", "path", "reason", "detail", "version_of", "lastmod", "extensions"), "VARCHAR"),
    **dict.fromkeys(("faulty_lastmod", "faulty_extension", "digit_slug"), "VARCHAR"),  # What warnings quote.
}
"""The page table."""


@dataclass
class PageQuery:
    """Reads the table `rows`, whose columns are `row_number` and those of `values`.

    It gives one row for each listed page, and one for the first page of each excluded row, with its `reason`.
    """

    workspace: Workspace
    layout: Layout
    route: Route
    values: Mapping[str, Value]
    origin: str
    now: datetime

    def sql(self) -> str:
        route, work = self.route, self.workspace
        order_number, order_text = sql.order(work, self.values.get(route.order))
        return f"""
            WITH read AS (
                SELECT *, {order_number} AS order_number, {order_text} AS order_text, {", ".join(self._facts())}
                FROM rows
            ), localized AS (
                {self._localized()}
            ), addressed AS (
                SELECT *, {self._by_locale(self._first_path)} AS first_path, {self._by_locale(self._form)} AS form
                FROM localized
            ), judged AS (
                SELECT *, {self._reason()} AS row_reason FROM addressed
            ), numbered AS (
                SELECT *, {self._numbers()} AS number FROM judged
            ), paged AS (
                SELECT *, {self._path()} AS path FROM numbered
            ), decided AS (
                SELECT *, CASE WHEN row_reason IS NOT NULL THEN row_reason
                               WHEN override <> {literal(self.origin)} || path THEN 'canonical_elsewhere'
                               WHEN strlen(path) > {MAX_URL_LENGTH - len(self.origin)} THEN 'too_long' END AS reason
                FROM paged
            ), extended AS (
                SELECT *, CASE WHEN reason IS NULL THEN {self._extensions or "NULL"} END AS extended FROM decided
            )
            SELECT {", ".join(f"({value})::{COLUMNS[name]} AS {name}" for name, value in self._columns())}
            FROM extended {"WHERE number = 1 OR reason IS NULL" if self.route.lists_later_pages else ""}"""

    def _columns(self) -> Iterator[tuple[str, str]]:
        """Those that this route can fill."""
        route, rule = self.route, self.route.rule
        yield "route", str(self.layout.routes.index(route))
        yield "series", self._by_locale(self._series)
        unchanged = ("locale", "form", "row_number", "number", "last_number", "order_number", "order_text", "path")
        yield from ((name, name) for name in (*unchanged, "reason"))
        yield "detail", self._detail()
        yield "claim", "CASE WHEN number = 1 AND path IS NOT NULL THEN hash(path) END"
        if len(self.layout.rules.locales) > 1:
            yield "version_of", self._by_locale(lambda locale: "version_of" if locale.code else "NULL")
            yield "group_hash", "hash(coalesce(version_of::VARCHAR, path), number) >> 33"
        if rule.lastmod is not None:
            yield "lastmod", f"nullif({self._lastmod()}, '{UNUSABLE}')"
            yield "faulty_lastmod", f"CASE WHEN changed = '{UNUSABLE}' THEN {self._text(rule.lastmod)} END"
        if self._extensions:
            yield "extensions", f"nullif(split_part(extended, '{FAULT_MARK}', 1), '')"
            yield "faulty_extension", f"nullif(split_part(extended, '{FAULT_MARK}', 2), '')"
        if digits := self._digits():
            yield "digit_slug", digits

    @cached_property
    def _pieces(self) -> dict[Column, str]:
        templates = (template for own in self.route.templates.values() for template in own)
        columns = (column for template in templates for hole in template.placeholders for column in hole.columns)
        return {column: f"piece_{index}" for index, column in enumerate(dict.fromkeys(columns))}

    @cached_property
    def _flags(self) -> list[tuple[str, bool]]:
        """Each flag column, with the value that makes a page noindex."""
        rule = self.route.rule
        return [*((name, True) for name in rule.noindex_if), *((name, False) for name in rule.noindex_unless)]

    def _text(self, column: object) -> str:
        return self.values[column].text if isinstance(column, str) else "NULL"

    def _facts(self) -> Iterator[str]:
        work, values, route, rule = self.workspace, self.values, self.route, self.route.rule
        yield from (f"{piece(work, column, values)} AS {name}" for column, name in self._pieces.items())
        yield from (f"{sql.flag(work, values[name])} AS flag_{i}" for i, (name, _) in enumerate(self._flags))
        yield f"{sql.total(work, values[rule.pages.total]) if rule.pages and rule.pages.total else 'NULL'} AS total"
        yield f"{sql.group(work, values[rule.group]) if rule.group else 'row_number'} AS version_of"
        changed = isinstance(rule.lastmod, str) and lastmod(work, values[rule.lastmod], route.calendar, self.now)
        yield f"{changed or 'NULL::VARCHAR'} AS changed"
        if rule.canonical:
            own = values[rule.canonical]
            padded = own.in_python(work, lambda text, _: text if trim(text) else None)
            plain = f"{own.text} = '' OR prefix({own.text}, 'h')"
            yield f"CASE WHEN {plain} THEN nullif({own.text}, '') ELSE {padded} END AS override"
        else:
            yield "NULL::VARCHAR AS override"

    def _localized(self) -> str:
        route, pages = self.route, self.route.rule.pages
        last = str(pages.max or 1) if pages else "1"
        if pages and pages.size:
            last = f"least(greatest((total - 1) // {pages.size} + 1, 1), {pages.max or 'NULL'})"
        served = [index for index, locale in enumerate(route.locales) if locale.code in route.templates]
        if route.rule.locale:
            locale = sql.locale(self.workspace, self.values[route.rule.locale], route)
        else:
            locale = str(served[0]) if len(served) == 1 else f"unnest({served}::INTEGER[])"
        return f"SELECT *, {locale} AS locale, {last} AS last_number FROM read"

    def _by_locale(self, expression: Callable[[Locale], str]) -> str:
        """NULL for a locale that does not serve the route."""
        cases: dict[str, list[int]] = {}
        for index, locale in enumerate(self.route.locales):
            if locale.code in self.route.templates:
                cases.setdefault(expression(locale), []).append(index)
        if len(cases) == 1 and not self.route.rule.locale:
            return f"({next(iter(cases))})"
        whens = (f"WHEN locale IN ({', '.join(map(str, indexes))}) THEN {result}" for result, indexes in cases.items())
        return f"CASE {' '.join(whens)} END"

    def _joined(self, parts: Sequence[Part]) -> str:
        return f"concat({', '.join(literal(part) if isinstance(part, str) else self._filled(part) for part in parts)})"

    def _filled(self, placeholder: Placeholder) -> str:
        return f"coalesce({', '.join(self._pieces[column] for column in placeholder.columns)})"

    def _first_buildable(self, locale: Locale, result: Callable[[Template], str]) -> str:
        cases = (
            f"WHEN {' AND '.join([*(f'{self._filled(hole)} IS NOT NULL' for hole in template.placeholders), 'true'])}"
            f" THEN {result(template)}"
            for template in self.route.templates[locale.code]
        )
        return f"CASE {' '.join(cases)} END"

    def _first_path(self, locale: Locale) -> str:
        return self._first_buildable(locale, lambda template: self._joined(template.url_parts()))

    def _form(self, locale: Locale) -> str:
        return self._first_buildable(locale, lambda template: str(self.layout.form_number(self.route, template)))

    def _series(self, locale: Locale) -> str:
        return str(self.layout.series_number(self.route, locale))

    def _reason(self) -> str:
        pages = self.route.rule.pages
        flagged = " OR ".join(f"flag_{i} = {value}" for i, (_, value) in enumerate(self._flags))
        return f"""
            CASE WHEN locale IS NULL THEN 'unknown_locale'
                 WHEN {self._by_locale(lambda _: "true")} IS NULL THEN 'locale_not_served'
                 WHEN first_path IS NULL THEN {self._why_no_path()}
                 WHEN {flagged or "false"} THEN 'noindex'
                 WHEN {"total = 0" if pages and pages.empty == "noindex" else "false"} THEN 'empty_list'
                 WHEN NOT {self._by_locale(lambda locale: str(locale.published))} THEN 'unpublished_locale' END"""

    @property
    def _listed_url(self) -> Column | None:
        return next((column for column in self._pieces if isinstance(column.type, ListedUrl)), None)

    def _why_no_path(self) -> str:
        if not self._listed_url:
            return "'no_path'"
        return self.values[self._listed_url.name].in_python(
            self.workspace, lambda text, _: "other_host" if absolute_url(text, self.origin) else "invalid_url"
        )

    def _detail(self) -> str:
        """What a person needs to see why a row is excluded."""
        names = list(dict.fromkeys(column.name for column in self._pieces))
        held = ", ".join(f"{literal('' if self._listed_url else f'{name}=')} || {self._text(name)}" for name in names)
        shown = f"regexp_replace(concat_ws(' ', {held or 'NULL'}), '//[^/]*@', '//', 'g')"  # Without a URL's password.
        flags = (
            f"CASE WHEN flag_{i} = {value} THEN {literal(f'{name} is {str(value).lower()}')} END"
            for i, (name, value) in enumerate(self._flags)
        )
        return f"""
            CASE WHEN reason IS NULL THEN NULL
                 WHEN reason IN ('unknown_locale', 'locale_not_served') THEN {self._text(self.route.rule.locale)}
                 WHEN path IS NULL THEN {shown}
                 WHEN reason = 'noindex' THEN concat_ws(', ', {", ".join(flags) or "NULL"})
                 WHEN reason = 'canonical_elsewhere' THEN override END"""

    def _numbers(self) -> str:
        if not self.route.lists_later_pages:
            return "1"
        fault = literal(f"{TOO_MANY_PAGES}: ")
        return f"""unnest(generate_series(1, CASE WHEN row_reason IS NOT NULL THEN 1
            WHEN last_number <= {MAX_PAGES_OF_A_LIST} THEN last_number ELSE error({fault} || first_path) END))"""

    def _path(self) -> str:
        if not self.route.lists_later_pages:
            return "first_path"

        def later(template: Template) -> str:
            # No literal part can be this character, which templates encode.
            return self._joined(template.url_parts(self.route.suffix, "#")).replace("'#'", "number::VARCHAR")

        path = self._by_locale(lambda locale: self._first_buildable(locale, later))
        return f"CASE WHEN number = 1 THEN first_path ELSE {path} END"

    def _lastmod(self) -> str:
        fixed = self.route.rule.lastmod
        if fixed is None or isinstance(fixed, str):
            return "changed"
        by_code = fixed if isinstance(fixed, dict) else dict.fromkeys(self.route.templates, fixed)
        dates = {spell_code(code): day for code, day in by_code.items()}

        def written(locale: Locale) -> str:
            day = dates.get(locale.code)
            text = day and self.route.calendar.lastmod(write_time(day), "lastmod", self.now)
            return literal(text) if text else "NULL::VARCHAR"

        return self._by_locale(written)

    def _digits(self) -> str | None:
        """A slug that gave way to the id only because it is all digits."""
        slugs = (column for column in self._pieces if isinstance(column.type, Slug) and column.type.beside_id)
        cases = [
            f"WHEN {self._pieces[column]} IS NULL AND {value.matches(' *[0-9]+ *')} THEN {value.text}"
            for column in slugs
            if (value := self.values[column.name])
        ]
        return f"CASE {' '.join(cases)} END" if cases else None

    @cached_property
    def _extensions(self) -> str | None:
        extensions = Extensions(self.route, self.origin, self.now)
        if not extensions.columns:
            return literal(fixed) if (fixed := extensions.write("", 0, 1, {})) else None

        def write(path: str, locale: str, number: str, *row: str) -> str:
            return extensions.write(path, int(locale), int(number), dict(zip(extensions.columns, row, strict=True)))

        return self.workspace.python(
            write, "path", "locale::VARCHAR", "number::VARCHAR", *map(self._text, extensions.columns)
        )
