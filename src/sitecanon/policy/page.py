"""What one row says about its page, whatever request led to it."""

from copy import deepcopy
from dataclasses import dataclass, replace

from sitecanon.policy.conditions import Condition, Effect, conditions_of
from sitecanon.rules.model import Route
from sitecanon.rules.schema.locales import Locale
from sitecanon.urls.cells import Row, cell, order_key, read_flag, read_total
from sitecanon.urls.encoding import trim
from sitecanon.urls.template import Template


@dataclass(slots=True)
class Page:
    """A row in one locale. Reading its facts raises `CellError` for a value that cannot be understood.

    Its methods take the site's origin, and use the locale's own where it has one.
    """

    route: Route
    row: Row
    locale: Locale
    template: Template
    """The first that the row can build."""
    first_path: str
    number: int = 1

    @property
    def path(self) -> str:
        """The page's own URL, after the origin."""
        if self.number == 1:
            return self.first_path
        return self.template.build(self.row, self.route.suffix, self.number) or self.first_path

    def url(self, site_origin: str | None) -> str:
        """Without a valid origin it is only the path."""
        return (self.locale.origin or site_origin or "") + self.path

    def row_copy(self) -> Row:
        """The row for an application, which may edit it. The original may be in a cache."""
        return {name: deepcopy(value) if type(value) in (list, dict) else value for name, value in self.row.items()}

    @property
    def gone(self) -> Condition | None:
        conditions = (found for found in conditions_of(self.route) if found.effect is Effect.GONE)
        return next((found for found in conditions if found.python(self, "")), None)

    @property
    def nofollow(self) -> list[str]:
        """The columns of `nofollow_if` that are true."""
        return [column for column in self.route.rule.nofollow_if if read_flag(cell(self.row[column]), column)]

    @property
    def total(self) -> int | None:
        column = self.route.rule.pages and self.route.rule.pages.total
        return read_total(cell(self.row[column]), column) if column else None

    @property
    def last_number(self) -> int | None:
        """None where the pages are unbounded."""
        pages = self.route.rule.pages
        if not pages or (self.template.later and not self.template.build(self.row, self.route.suffix, 2)):
            return 1
        if not pages.size:
            return pages.max
        count = max(1, -(-(self.total or 0) // pages.size))
        return min(count, pages.max or count)

    @property
    def exists(self) -> bool:
        return self.number == 1 or 1 < self.number <= (self.last_number or self.number)

    def exclusions(self, origin: str) -> list[Condition]:
        """The conditions that keep the page out of the sitemap, the most serious first."""
        origin = self.locale.origin or origin
        return [condition for condition in conditions_of(self.route) if condition.python(self, origin)]

    def override(self, origin: str | None) -> str | None:
        """The editor's own canonical, unless that only repeats the page's own URL."""
        column = self.route.rule.canonical
        text = cell(self.row[column]) if column else ""
        return text if trim(text) and text != f"{self.locale.origin or origin}{self.path}" else None

    def is_own_canonical(self, origin: str) -> bool:
        """Whether the page may stand in a set of alternates."""
        return self.exists and all(found.effect is Effect.UNLISTED for found in self.exclusions(origin))

    def precedence(self, origin: str | None) -> tuple[object, ...]:
        """Of two rows for one URL or one locale, the lower wins, on every page of a list.

        A row that is gone loses, so that a slug can be used again. What follows `order` only makes ties repeatable.
        """
        number, text = order_key(cell(self.row.get(self.route.order)))
        group = (self.route.group and self.route.group.build(self.row)) or ""
        listed = not replace(self, number=1).exclusions(origin or "")
        order = (number is None, number or 0, text)
        return bool(self.gone), *order, self.first_path, listed, -(self.last_number or 1), len(group), group

    def is_same(self, other: "Page") -> bool:
        return (self.route, self.locale, self.number, self.row) == (other.route, other.locale, other.number, other.row)


def page_of(route: Route, row: Row, locale: Locale, number: int = 1) -> Page | None:
    """None where the locale does not serve the route, or the row can build none of its paths."""
    for template in route.templates.get(locale.code, ()):
        if path := template.build(row):
            return Page(route, row, locale, template, path, number)
    return None


def locale_of(route: Route, row: Row) -> Locale | None:
    """The locale of a row of a route that has a `locale` column."""
    return route.locale_of(cell(row[route.rule.locale or ""]))
