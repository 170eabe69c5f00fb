"""From a request to the page that it names."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from sitecanon.policy.page import Page, locales_of, page_of
from sitecanon.policy.pattern import Match
from sitecanon.policy.request import Request, parse_request
from sitecanon.policy.router import Router
from sitecanon.rules.model import Route, Rules
from sitecanon.rules.schema.locales import Locale
from sitecanon.urls.cells import Row, cell
from sitecanon.urls.columns import Column, Probe
from sitecanon.urls.encoding import normal_path, unicode_forms
from sitecanon.urls.stored import query_pairs

FindRows = Callable[[Route, Sequence[Sequence[Probe]]], Sequence[Row]]
"""A look-up, which gives at least the rows of a route's source that satisfy one probe of each placeholder.

With no placeholder, it gives every row.
"""

_NO_ROW = 'route "{}" matches {}, but no row has a page there'


class Located(NamedTuple):
    """A page, with the match that led to it."""

    match: Match
    page: Page

    @property
    def is_on_own_origin(self) -> bool:
        return self.match.pattern.origin == self.page.locale.origin

    def is_own_url(self, request: Request) -> bool:
        return self.is_on_own_origin and request.is_exactly(self.page.path)

    def is_at_own_path(self, request: Request) -> bool:
        """Tell whether the request is the page's own URL, apart from further parameters and their order."""
        path, _, query = self.page.path.partition("?")
        if not self.is_on_own_origin or request.spelled != normal_path(path):
            return False
        return not query or set(query_pairs(query)) <= set(query_pairs(request.query))

    def has_taken_over(self, request: Request) -> bool:
        """Tell whether this is a live page whose own URL is the request's, trailing slash aside."""
        page = self.page
        is_own = self.is_at_own_path(request) or (self.is_on_own_origin and self.has_own_values)
        return is_own and page.exists and not page.route.matches_anything and not page.gone

    @property
    def has_own_values(self) -> bool:
        """Whether the request spells the row's own URL, not just one that the row is also served at."""
        template = self.match.pattern.template
        if template is not self.page.template and template != self.page.template.later:
            return False
        keys = [placeholder.key(self.page.row) or "" for placeholder in template.placeholders]
        return keys == self.match.captured or template.fill(keys) == template.fill(self.match.captured)


@dataclass(slots=True)
class Locator:
    """The search for pages in one site's rules and rows."""

    rules: Rules
    router: Router
    lookup: FindRows
    origin: str | None
    """The site's origin."""
    only: Route | None = None
    """The only route to try, where the caller already knows the route and holds its rows."""
    tried: Route | None = None
    """The route of the latest candidate, for telling which source failed."""
    other_forms: bool = False
    """Whether a row also fits if its values differ from the request's in their Unicode normalisation."""

    def locate(self, request: Request, notes: list[str]) -> Located | None:
        """Find the page that a request names, and add to `notes` why other matches were passed over."""
        fallback = None
        candidates = self._candidates(request, self._matches(request), notes)
        for located in _live_before_gone(request, candidates):
            # With pages.path, `/cup-2.html` may be page 2 of `cup` or page 1 of `cup-2`. An own URL settles it.
            is_ambiguous = located.match.pattern.is_later_template or fallback is not None
            if not is_ambiguous or (located.page.exists and located.is_at_own_path(request)):
                return self._reset_if_past_end(located, notes)
            if not fallback or (located.page.exists and not fallback.page.exists):
                fallback = located
        return self._reset_if_past_end(fallback, notes) if fallback else None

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
        """Find the best redirect row for a request, among those that `accept` lets through."""
        matches = self.router.redirect_matches(request, self.origin, self.only)
        chosen = (match for match in matches if match.pattern.has_query or not with_query_only)
        return next(self._candidates(request, chosen, [], accept), None)

    def fits(self, request: Request) -> bool:
        """Tell whether a page route's template fits the URL, with or without a row."""
        return any(match.fits for match in self._matches(request))

    def owner(self, path: str, origin: str = "") -> Page | None:
        """Find the page that is served at `path`, where that is its own URL. An empty `origin` is the site's."""
        request = parse_request(path, self.rules.site.case == "lower")
        request.host = origin
        located = self.locate(request, [])
        if located and located.is_on_own_origin and located.page.exists and located.page.path == path:
            return located.page
        return None

    def owns(self, page: Page) -> bool:
        """Tell whether the page's own URL leads back to it. Where `only` is set, give True without a look-up."""
        if self.only:
            return True
        owner = self.owner(page.path, page.locale.origin)
        return owner is not None and owner.is_same(page)

    def versions(self, page: Page) -> list[Page]:
        """List the first page of every version of `page`, in the order of the locales and then of precedence."""
        route = page.route
        if not route.group:
            return _first_pages(route, page.row, route.locales)
        key = route.group.build(page.row)
        if key is None:
            return _first_pages(route, page.row, locales_of(route, page.row))
        by_locale: dict[str, list[Page]] = {locale.code: [] for locale in route.locales}
        for row in route.rows or self.lookup(route, [[(route.group, key)]]):
            if route.group.build(row) == key:
                for version in _first_pages(route, row, locales_of(route, row)):
                    by_locale[version.locale.code].append(version)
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
        """Yield the best row of each match that has one. Stored URLs with parameters compete across routes.

        This sets `tried`, and adds to `notes` for a match that has no row.
        """
        if self.other_forms:
            matches = _in_other_forms(matches)
        pooled: list[Located] = []
        for match in matches:
            pattern = match.pattern
            if pooled and not pattern.by_parameters:
                yield self._best(request, pooled)
                pooled = []
            self.tried = pattern.route
            pages = [self._page(match, row) for row in self._rows(match)]
            candidates = [Located(match, page) for page in pages if page]
            if accept:
                candidates = [candidate for candidate in candidates if accept(candidate)]
            if pattern.by_parameters:
                pooled += candidates
            elif candidates:
                yield self._best(request, candidates)
            else:
                note = _NO_ROW.format(pattern.route.name, pattern.template.text)
                if note not in notes:
                    notes.append(note)
        if pooled:
            yield self._best(request, pooled)

    def _best(self, request: Request, candidates: list[Located]) -> Located:
        if len(candidates) == 1:
            return candidates[0]
        return min(candidates, key=lambda candidate: self._rank(request, candidate))

    def _rank(self, request: Request, located: Located) -> tuple[object, ...]:
        """Make the sort key of a candidate. The lowest wins."""
        match, page = located
        if not match.pattern.template.is_stored:
            return not located.has_own_values, page.precedence(self.origin)
        row_keys = (key for column, key in match.probes[0] if _satisfies(page.row, [(column, key)]))
        parameter_count = max(len(query_pairs(key.partition("?")[2])) for key in row_keys)
        return (
            -parameter_count,
            not request.is_exactly(page.path),
            bool(page.gone),
            list(self.rules.routes).index(page.route.name),
            page.route.locales.index(page.locale),
            page.precedence(self.origin),
        )

    def _reset_if_past_end(self, located: Located, notes: list[str]) -> Located:
        """Set a page past the end of its list to page 1 in place, and note that, where `out_of_range` says so."""
        page = located.page
        if page.is_past_end and page.out_of_range(self.rules) == "first_page":
            notes.append(f"page {page.number} is past the end, so this is the first page")
            page.number = 1
        return located

    def _rows(self, match: Match) -> Sequence[Row]:
        """Give the rows that a match may name. For a route that has no rows, make one from the request."""
        route = match.pattern.route
        if route.rows is not None:
            return route.rows
        if route.source:
            return self.lookup(route, match.probes)
        row = dict.fromkeys(route.needs)
        probes = iter(match.probes)
        for placeholder, text in zip(match.pattern.template.placeholders, match.captured, strict=True):
            if placeholder.decorative:
                column = placeholder.columns[0]
                key = text
            else:
                column, key = next(probes)[0]
            spellings = column.type.spellings(key)
            if spellings:
                row[column.name] = spellings[0]
        return [row]

    def _page(self, match: Match, row: Row) -> Page | None:
        """Make the page that a match names in `row`. Return None where the row does not fit the match."""
        pattern = match.pattern
        route = pattern.route
        if route.rule.locale and pattern.row_locale not in locales_of(route, row):
            return None
        if not all(_satisfies(row, alternatives) for alternatives in match.probes):
            return None
        if pattern.row_locale is pattern.locale or pattern.locale in locales_of(route, row):
            return page_of(route, row, pattern.locale, match.number)
        # A row of a locale that does not serve the route stands for its version in the default locale.
        stand_in = Page(route, row, pattern.row_locale, pattern.template, "")
        versions = (version for version in self.versions(stand_in) if version.locale is pattern.locale)
        return next((replace(version, number=match.number) for version in versions), None)


def _first_pages(route: Route, row: Row, locales: Sequence[Locale]) -> list[Page]:
    """Make a row's first page in each of the `locales` in which it has one."""
    pages = []
    for locale in locales:
        page = page_of(route, row, locale)
        if page:
            pages.append(page)
    return pages


def _in_other_forms(matches: Iterable[Match]) -> Iterator[Match]:
    """Widen each match to the composed and decomposed forms of its keys. One that has no other form is left out."""
    for match in matches:
        probes = [
            [(column, form) for column, key in alternatives for form in unicode_forms(key)]
            for alternatives in match.probes
        ]
        if probes != match.probes:
            yield replace(match, probes=probes)


def _live_before_gone(request: Request, candidates: Iterator[Located]) -> Iterator[Located]:
    """Pass the candidates on. One that is gone gives way to later ones that have taken its URL over."""
    for located in candidates:
        if located.page.route.rule.gone_if and located.page.gone:
            successors = [later for later in candidates if later.has_taken_over(request)]
            yield from successors or [located]
            return
        yield located


def _satisfies(row: Row, alternatives: Sequence[Probe]) -> bool:
    """Tell whether the row has the key of at least one of the probes."""
    last_column: Column | None = None
    keys: tuple[str, ...] = ()
    for column, key in alternatives:
        if column is not last_column:
            last_column = column
            keys = column.keys(cell(row[column.name]))
        if key in keys:
            return True
    return False
