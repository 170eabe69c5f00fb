"""From a request to the page that it names."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from sitecanon.policy.page import Page, locale_of, page_of
from sitecanon.policy.pattern import Match
from sitecanon.policy.request import Request, parse_request
from sitecanon.policy.router import Router
from sitecanon.rules.model import Route, Rules
from sitecanon.urls.cells import Row, cell
from sitecanon.urls.columns import Column, Probe
from sitecanon.urls.encoding import normal_path, unicode_forms
from sitecanon.urls.stored import query_pairs

FindRows = Callable[[Route, Sequence[Sequence[Probe]]], Sequence[Row]]
"""Gives at least the rows of a route's source that satisfy one probe of each placeholder; with none, every row."""


class Located(NamedTuple):
    match: Match
    page: Page

    @property
    def is_on_own_origin(self) -> bool:
        return self.match.pattern.origin == self.page.locale.origin

    def is_own_url(self, request: Request) -> bool:
        return self.is_on_own_origin and request.is_exactly(self.page.path)

    def is_at_own_path(self, request: Request) -> bool:
        """Whether the request is the page's own URL, apart from further parameters and their order."""
        path, _, query = self.page.path.partition("?")
        if not self.is_on_own_origin or request.spelled != normal_path(path):
            return False
        return not query or set(query_pairs(query)) <= set(query_pairs(request.query))

    def has_taken_over(self, request: Request) -> bool:
        """Whether this is a live page whose own URL is the request's, trailing slash aside."""
        page = self.page
        is_own = self.is_at_own_path(request) or (self.is_on_own_origin and self.has_own_values)
        return is_own and page.exists and not page.route.matches_anything and not page.gone

    @property
    def has_own_values(self) -> bool:
        """Whether the request spells the row's own URL, not just one that the row also answers at."""
        template, row = self.match.pattern.template, self.page.row
        if template is not self.page.template and template != self.page.template.later:
            return False
        own = [placeholder.key(row) or "" for placeholder in template.placeholders]
        return own == self.match.captured or template.fill(own) == template.fill(self.match.captured)


@dataclass(slots=True)
class Locator:
    rules: Rules
    router: Router
    lookup: FindRows
    origin: str | None
    """The site's origin."""
    only: Route | None = None
    """Set where the caller already knows the route, and holds its rows."""
    tried: Route | None = None
    """The route of the latest candidate, for telling which source failed."""
    other_forms: bool = False
    """Whether a row also fits if its values differ from the request's in their Unicode normalisation."""

    def locate(self, request: Request, notes: list[str]) -> Located | None:
        fallback = None
        for found in _live_before_gone(request, self._candidates(request, self._matches(request), notes)):
            # With pages.path, `/cup-2.html` may be page 2 of `cup` or page 1 of `cup-2`. An own URL settles it.
            in_doubt = found.match.pattern.is_later_template or fallback
            if not in_doubt or (found.page.exists and found.is_at_own_path(request)):
                return self._in_range(found, notes)
            if not fallback or (found.page.exists and not fallback.page.exists):
                fallback = found
        return fallback and self._in_range(fallback, notes)

    def locate_any(self, request: Request) -> Located | None:
        """Find the first page that fits, for a request that is known not to be its own URL."""
        return next(self._candidates(request, self._matches(request), []), None)

    def locate_other_slash(self, request: Request) -> Located | None:
        """Find the page whose stored URL differs from the request only in its trailing slash."""
        other = request.with_other_slash()
        stored = (match for match in self._matches(other) if match.pattern.template.is_stored)
        return next(self._candidates(other, stored, []), None)

    def locate_redirect(
        self, request: Request, accept: Callable[[Located], bool], with_query_only: bool
    ) -> Located | None:
        matches = self.router.redirect_matches(request, self.origin, self.only)
        chosen = (match for match in matches if match.pattern.has_query or not with_query_only)
        return next(self._candidates(request, chosen, [], accept), None)

    def fits(self, request: Request) -> bool:
        """Whether a page route's template fits the URL, with or without a row."""
        return any(match.fits for match in self._matches(request))

    def owner(self, path: str, origin: str = "") -> Page | None:
        """The page that answers at `path`, where that is its own URL. An empty `origin` is the site's."""
        request = parse_request(path, self.rules.site.case == "lower")
        request.host = origin
        found = self.locate(request, [])
        return (
            found.page if found and found.is_on_own_origin and found.page.exists and found.page.path == path else None
        )

    def owns(self, page: Page) -> bool:
        """Whether the page's own URL leads back to it. With only one route's rows in hand, that is taken on trust."""
        if self.only:
            return True
        owner = self.owner(page.path, page.locale.origin)
        return owner is not None and owner.is_same(page)

    def versions(self, page: Page) -> list[Page]:
        """The first page of every version, in the order of the locales and then of precedence."""
        route = page.route
        if not route.group:
            return [version for locale in route.locales if (version := page_of(route, page.row, locale))]
        key = route.group.build(page.row)
        if key is None:
            return [replace(page, number=1)]
        by_locale: dict[str, list[Page]] = {locale.code: [] for locale in route.locales}
        for row in route.rows or self.lookup(route, [[(route.group, key)]]):
            locale = locale_of(route, row) if route.group.build(row) == key else None
            if locale and (version := page_of(route, row, locale)):
                by_locale[locale.code].append(version)
        for rivals in by_locale.values():
            if len(rivals) > 1:
                rivals.sort(key=lambda version: version.precedence(self.origin))
        return [version for rivals in by_locale.values() for version in rivals]

    def _matches(self, request: Request) -> Iterator[Match]:
        return self.router.matches(request, self.origin, self.only)

    def _candidates(
        self,
        request: Request,
        matches: Iterable[Match],
        notes: list[str],
        accept: Callable[[Located], bool] | None = None,
    ) -> Iterator[Located]:
        """The best row of each match that has one. Stored URLs with parameters compete across routes."""
        pooled: list[Located] = []
        for match in _in_other_forms(matches) if self.other_forms else matches:
            if pooled and not match.pattern.by_parameters:
                yield self._best(request, pooled)
                pooled = []
            self.tried = route = match.pattern.route
            found = [Located(match, page) for row in self._rows(match) if (page := self._page(match, row))]
            found = list(filter(accept, found))
            if match.pattern.by_parameters:
                pooled += found
            elif found:
                yield self._best(request, found)
            elif (note := _NO_ROW.format(route.name, match.pattern.template.text)) not in notes:
                notes.append(note)
        if pooled:
            yield self._best(request, pooled)

    def _best(self, request: Request, candidates: list[Located]) -> Located:
        def rank(found: Located) -> tuple[object, ...]:
            page, pattern = found.page, found.match.pattern
            if not pattern.template.is_stored:
                return not found.has_own_values, page.precedence(self.origin)
            named = (key for column, key in found.match.probes[0] if _satisfies(page.row, [(column, key)]))
            parameters = max(len(query_pairs(key.partition("?")[2])) for key in named)
            place = list(self.rules.routes).index(page.route.name), page.route.locales.index(page.locale)
            return -parameters, not request.is_exactly(page.path), bool(page.gone), place, page.precedence(self.origin)

        return min(candidates, key=rank) if len(candidates) > 1 else candidates[0]

    def _in_range(self, found: Located, notes: list[str]) -> Located:
        page, pages = found.page, found.page.route.rule.pages
        out_of_range = (pages and pages.out_of_range) or self.rules.site.out_of_range
        if page.number > 1 and not page.exists and out_of_range == "first_page":
            notes.append(f"page {page.number} is past the end, so this is the first page")
            page.number = 1
        return found

    def _rows(self, match: Match) -> Sequence[Row]:
        route = match.pattern.route
        if route.rows is not None:
            return route.rows
        if route.source:
            return self.lookup(route, match.probes)
        row = dict.fromkeys(route.needs)
        probes = iter(match.probes)
        for placeholder, text in zip(match.pattern.template.placeholders, match.captured, strict=True):
            column, key = (placeholder.columns[0], text) if placeholder.decorative else next(probes)[0]
            row[column.name] = next(iter(column.type.spellings(key)), row[column.name])
        return [row]

    def _page(self, match: Match, row: Row) -> Page | None:
        pattern = match.pattern
        route = pattern.route
        if route.rule.locale and locale_of(route, row) is not pattern.row_locale:
            return None
        if not all(_satisfies(row, alternatives) for alternatives in match.probes):
            return None
        if pattern.row_locale is pattern.locale:
            return page_of(route, row, pattern.locale, match.number)
        # A row of a locale that does not serve the route stands for its version in the default locale.
        stand_in = Page(route, row, pattern.row_locale, pattern.template, "")
        versions = (version for version in self.versions(stand_in) if version.locale is pattern.locale)
        return next((replace(version, number=match.number) for version in versions), None)


_NO_ROW = 'route "{}" matches {}, but no row has a page there'


def _in_other_forms(matches: Iterable[Match]) -> Iterator[Match]:
    """Widen each match to the composed and decomposed forms of its keys. One that has no other form is left out."""
    for match in matches:
        probes = [[(column, form) for column, key in some for form in unicode_forms(key)] for some in match.probes]
        if probes != match.probes:
            yield replace(match, probes=probes)


def _live_before_gone(request: Request, candidates: Iterator[Located]) -> Iterator[Located]:
    """Pass the candidates on. One that is gone gives way to later ones that have taken its URL over."""
    for found in candidates:
        if found.page.route.rule.gone_if and found.page.gone:
            heirs = [later for later in candidates if later.has_taken_over(request)]
            yield from heirs or [found]
            return
        yield found


def _satisfies(row: Row, alternatives: Sequence[Probe]) -> bool:
    last: Column | None = None
    keys: tuple[str, ...] = ()
    for column, key in alternatives:
        if column is not last:
            last, keys = column, column.keys(cell(row[column.name]))
        if key in keys:
            return True
    return False
