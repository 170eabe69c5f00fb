"""What one row says about its page, whatever request led to it."""

from copy import deepcopy
from dataclasses import dataclass, replace

from sitecanon.policy.conditions import Condition, Effect, conditions_of
from sitecanon.rules.model import Route, Rules
from sitecanon.rules.schema.locales import Locale
from sitecanon.rules.schema.routes import OutOfRange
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
    """The first of the locale's templates that the row can build."""
    first_path: str
    number: int = 1

    @property
    def path(self) -> str:
        """The page's own URL, after the origin."""
        if self.number == 1:
            return self.first_path
        return self.template.build(self.row, self.route.suffix, self.number) or self.first_path

    def url(self, site_origin: str | None) -> str:
        """Give the page's own absolute URL. Without a valid origin, give only the path."""
        return (self.locale.origin or site_origin or "") + self.path

    def row_copy(self) -> Row:
        """Copy the row for an application, which may edit it. The original may be in a cache."""
        return {name: deepcopy(value) if type(value) in (list, dict) else value for name, value in self.row.items()}

    @property
    def gone(self) -> Condition | None:
        """The condition that makes the page 410, if one holds."""
        for condition in conditions_of(self.route):
            if condition.effect is Effect.GONE and condition.python(self, ""):
                return condition
        return None

    @property
    def nofollow(self) -> list[str]:
        """The columns of `nofollow_if` that are true."""
        return [column for column in self.route.rule.nofollow_if if read_flag(cell(self.row[column]), column)]

    @property
    def total(self) -> int | None:
        """The number of items in the page's list, where the route counts them."""
        pages = self.route.rule.pages
        if not (pages and pages.total):
            return None
        return read_total(cell(self.row[pages.total]), pages.total)

    @property
    def last_number(self) -> int | None:
        """The number of the list's last page, or None where the pages are unbounded."""
        pages = self.route.rule.pages
        if not pages or (self.template.later and not self.template.build(self.row, self.route.suffix, 2)):
            return 1
        if not pages.size:
            return pages.max
        total = self.total or 0
        count = max(1, (total + pages.size - 1) // pages.size)
        return min(count, pages.max or count)

    @property
    def exists(self) -> bool:
        """Whether the page's number is within its list."""
        return self.number == 1 or 1 < self.number <= (self.last_number or self.number)

    @property
    def is_past_end(self) -> bool:
        return self.number > 1 and not self.exists

    def out_of_range(self, rules: Rules) -> OutOfRange:
        """Give the rule for a page past the end of this one's list."""
        pages = self.route.rule.pages
        return pages.out_of_range if pages and pages.out_of_range else rules.site.out_of_range

    def exclusions(self, origin: str) -> list[Condition]:
        """List the conditions that keep the page out of the sitemap, the most serious first."""
        origin = self.locale.origin or origin
        return [condition for condition in conditions_of(self.route) if condition.python(self, origin)]

    def override(self, origin: str | None) -> str | None:
        """Give the editor's own canonical, unless that only repeats the page's own URL."""
        column = self.route.rule.canonical
        text = cell(self.row[column]) if column else ""
        return text if trim(text) and text != f"{self.locale.origin or origin}{self.path}" else None

    def is_own_canonical(self, origin: str) -> bool:
        """Tell whether the page is indexable and its own canonical, so that it may stand in a set of alternates."""
        return self.exists and all(condition.effect is Effect.UNLISTED for condition in self.exclusions(origin))

    def precedence(self, origin: str | None) -> tuple[object, ...]:
        """Make the sort key that chooses between two rows for one URL or one locale.

        The lower key wins, on every page of a list. A row that is gone loses, so that a slug can be used again.
        """
        number, text = order_key(cell(self.row.get(self.route.order)))
        group = ""
        if self.route.group:
            group = self.route.group.build(self.row) or ""
        listed = not replace(self, number=1).exclusions(origin or "")
        is_gone = bool(self.gone)
        order = (number is None, number or 0, text)
        # These only make ties repeatable.
        tie_breakers = (self.first_path, listed, -(self.last_number or 1), len(group), group)
        return is_gone, *order, *tie_breakers

    def is_same(self, other: "Page") -> bool:
        return (self.route, self.locale, self.number, self.row) == (other.route, other.locale, other.number, other.row)


def page_of(route: Route, row: Row, locale: Locale, number: int = 1) -> Page | None:
    """Make a row's page in one locale, from the first template that the row can build.

    Return None where the locale does not serve the route, or the row can build none of its paths.
    """
    for template in route.templates.get(locale.code, ()):
        path = template.build(row)
        if path:
            return Page(route, row, locale, template, path, number)
    return None


def locales_of(route: Route, row: Row) -> tuple[Locale, ...]:
    """Find the locales that read a row: those that its `locale` column names, or all where the route has none."""
    column = route.rule.locale
    return route.locales_of(cell(row[column])) if column else route.locales
