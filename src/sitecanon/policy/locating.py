"""From a request to the page that it names."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sitecanon.policy.page import Page, locale_of, page_of
from sitecanon.policy.request import Request, parse_request
from sitecanon.policy.routing import Match, Router
from sitecanon.rules.model import Route, Rules
from sitecanon.urls.cells import Row, cell
from sitecanon.urls.columns import Column, Date, Id, Probe

FindRows = Callable[[Route, Sequence[Sequence[Probe]]], Sequence[Row]]
"""Gives at least the rows of the source that satisfy one probe of every placeholder; with none, every row."""


@dataclass(slots=True)
class Locator:
    rules: Rules
    router: Router
    lookup: FindRows
    origin: str | None
    only: Route | None = None
    """Set where the caller already knows the route, and holds its rows."""
    tried: Route | None = None
    """The route of the latest candidate, for telling which source failed."""

    def locate(self, request: Request, notes: list[str]) -> tuple[Match, Page] | None:
        for match in self.router.matches(request, self.only):
            self.tried = route = match.pattern.route
            pages = [page for row in self._rows(match) if (page := self._page(match, row))]
            if len(pages) > 1:
                pages.sort(key=lambda page: (not _claims(page, match), page.precedence(self.origin)))
            if pages:
                page = pages[0]
                if page.number > 1 and not page.exists and self.rules.site.out_of_range == "first_page":
                    notes.append(f"page {page.number} is past the end, so this is the first page")
                    page.number = 1
                return match, page
            note = f'route "{route.name}" matches {match.pattern.template.text}, but no row has a page there'
            if note not in notes:
                notes.append(note)
        return None

    def owner(self, path: str) -> Page | None:
        """The page that answers at `path`, where that is its own URL."""
        found = self.locate(parse_request(path, self.rules.site.case == "lower"), [])
        return found[1] if found and found[1].exists and found[1].path == path else None

    def owns(self, page: Page) -> bool:
        """Whether the page's own URL leads back to it. With only one route's rows in hand, that is taken on trust."""
        return bool(self.only) or ((owner := self.owner(page.path)) is not None and owner.is_same(page))

    def versions(self, page: Page) -> list[Page]:
        """The page in every locale that has it, in the order of the locales and then of precedence."""
        route = page.route
        if not route.group:
            pages = [page_of(route, page.row, locale, page.number) for locale in route.locales]
            return [version for version in pages if version]
        key = route.group.build(page.row)
        if key is None:
            return [page]
        found = [
            version
            for row in (route.rows or self.lookup(route, [[(route.group, key)]]))
            if route.group.build(row) == key and (locale := locale_of(route, row))
            if (version := page_of(route, row, locale, page.number))
        ]
        return sorted(found, key=lambda version: (route.locales.index(version.locale), version.precedence(self.origin)))

    def _rows(self, match: Match) -> Sequence[Row]:
        route = match.pattern.route
        if route.rows is not None:
            return route.rows
        if route.source:
            return self.lookup(route, match.probes)
        spelled = [(column.name, column.type.spellings(key)) for (column, key), *_ in match.probes]
        return [dict.fromkeys(route.needs) | {name: forms[0] for name, forms in spelled if forms}]

    def _page(self, match: Match, row: Row) -> Page | None:
        pattern = match.pattern
        route = pattern.route
        for alternatives in match.probes:
            for column, key in alternatives:
                if key in column.keys(cell(row[column.name])):
                    break
            else:
                return None
        if route.rule.locale and locale_of(route, row) != pattern.row_locale:
            return None
        if pattern.row_locale is pattern.locale:
            return page_of(route, row, pattern.locale, match.number)
        # A row of a locale that does not serve the route stands for its version in the default locale.
        stand_in = Page(route, row, pattern.row_locale, pattern.template, "", match.number)
        return next((version for version in self.versions(stand_in) if version.locale is pattern.locale), None)


def _claims(page: Page, match: Match) -> bool:
    """Whether the request spells the row's own URL, not just one that the row also answers at."""
    template = match.pattern.template
    return page.template is template and [hole.build(page.row) for hole in template.placeholders] == match.captured


def selectivity(column: Column) -> int:
    """How few rows a value of this column is likely to name, and so how fit it is for a look-up."""
    return 0 if column.is_list else 1 if isinstance(column.type, Date) else 3 if isinstance(column.type, Id) else 2
