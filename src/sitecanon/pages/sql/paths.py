"""`Template.build` in SQL: a route's paths, for whichever locale and template a row has."""

from collections.abc import Callable, Iterator, Sequence

from sitecanon.pages.sql.pieces import piece
from sitecanon.pages.sql.query import RowQuery, first_case
from sitecanon.quoting import literal
from sitecanon.rules.model import Route
from sitecanon.rules.schema.locales import Locale
from sitecanon.urls.columns import Column
from sitecanon.urls.template import PAGE_NUMBER, PageSuffix, Part, Placeholder, Template


class Paths:
    def __init__(self, query: RowQuery, route: Route, locales: Sequence[Locale], locale: str = "locale") -> None:
        """Add to `query` a piece of URL for each column of the route's paths.

        `locale` is the column that holds a position in `locales`.
        """
        self._route = route
        self._locales = locales
        self._locale = locale
        columns = dict.fromkeys(_path_columns(route))
        self.pieces: dict[Column, str] = {column: query.let(piece(query, column)) for column in columns}

    def first(self) -> str:
        """Write SQL for the path of the first page, or NULL."""
        return self.by_template(lambda _, template: self._path_sql(template.url_parts()))

    def later(self, suffix: PageSuffix) -> str:
        """Write SQL for the path of page `number`. The SQL reads `first_path`."""

        def path(_: Locale, template: Template) -> str:
            if template.is_stored and not template.later:
                return _stored_later_path_sql(suffix)
            return self._path_sql(template.url_parts(suffix, PAGE_NUMBER))

        return self.by_template(path)

    def builds(self, template: Template) -> str:
        """Write SQL for whether the row has a value for each placeholder of `template`."""
        return " AND ".join(f"{self._placeholder_sql(hole)} IS NOT NULL" for hole in template.placeholders) or "true"

    def by_locale(self, expression: Callable[[Locale], str], otherwise: str = "NULL") -> str:
        """Write SQL for `expression` of the row's locale, or `otherwise` where that does not serve the route."""
        cases: dict[str, list[int]] = {}
        for locale in self._route.locales:
            if locale.code in self._route.templates:
                cases.setdefault(expression(locale), []).append(self._locales.index(locale))
        if len(cases) == 1 and (not self._route.rule.locale or otherwise in cases):
            return f"({next(iter(cases))})"
        tests = ((f"{self._locale} IN ({', '.join(map(str, numbers))})", result) for result, numbers in cases.items())
        return first_case(tests, otherwise)

    def by_template(self, expression: Callable[[Locale, Template], str]) -> str:
        """Write SQL for `expression` of the first template that the row can build."""

        def for_locale(locale: Locale) -> str:
            templates = self._route.templates[locale.code]
            return first_case((self.builds(template), expression(locale, template)) for template in templates)

        return self.by_locale(for_locale)

    def _path_sql(self, parts: Sequence[Part]) -> str:
        pieces = [literal(part) if isinstance(part, str) else self._placeholder_sql(part) for part in parts]
        return f"concat({', '.join(pieces)})"

    def _placeholder_sql(self, placeholder: Placeholder) -> str:
        if placeholder is PAGE_NUMBER and self._route.suffix:
            return _page_label_sql(self._route.suffix)
        return f"coalesce({', '.join(self.pieces[column] for column in placeholder.columns)})"


def _path_columns(route: Route) -> Iterator[Column]:
    """Give the columns that the route's templates read, for first and later pages alike."""
    for templates in route.templates.values():
        for first in templates:
            for template in filter(None, (first, first.later)):
                for placeholder in template.placeholders:
                    yield from placeholder.columns


def _page_label_sql(suffix: PageSuffix) -> str:
    return f"(number - {1 - suffix.first})::VARCHAR"


def _stored_later_path_sql(suffix: PageSuffix) -> str:
    """Write SQL that adds the page number to a stored `first_path`, as `PageSuffix.added_to` does."""

    def with_parameter(mark: str) -> str:
        return f"concat(first_path, {literal(f'{mark}{suffix.parameter}=')}, {_page_label_sql(suffix)})"

    slash = "suffix(first_path, '/')" if suffix.slash is None else suffix.slash
    label = _page_label_sql(suffix)
    in_path = f"""concat(rtrim(first_path, '/'), {literal(suffix.before)}, {label}, {literal(suffix.after)},
                         CASE WHEN {slash} THEN '/' END)"""
    otherwise = with_parameter("?") if suffix.in_query else in_path
    return first_case([("contains(first_path, '?')", with_parameter("&"))], otherwise)
