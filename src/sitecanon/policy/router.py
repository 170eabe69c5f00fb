"""Every URL pattern that the rules know, in the order in which a request tries them."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from sitecanon.policy.pattern import Match as Match
from sitecanon.policy.pattern import UrlPattern as UrlPattern
from sitecanon.policy.request import Request
from sitecanon.rules.model import Route, Rules
from sitecanon.rules.schema.locales import Locale
from sitecanon.urls.encoding import decode, encode
from sitecanon.urls.origin import host_of
from sitecanon.urls.template import Template

MAX_IGNORED_SEGMENTS = 8


class Router:
    def __init__(self, rules: Rules) -> None:
        self._lower = rules.site.case == "lower"
        every = (pattern for route in rules.routes.values() for pattern in _patterns(route, rules))
        ranked = sorted(every, key=lambda pattern: _rank(pattern, rules))  # A stable sort: file order breaks ties.
        self.patterns = [pattern for pattern in ranked if not pattern.route.rule.redirect_to]
        self.redirects = [pattern for pattern in ranked if pattern.route.rule.redirect_to]
        self._by_host = {host_of(locale.origin): locale.origin for locale in rules.locales if locale.origin}
        self.origins = tuple(self._by_host.values())
        """The locales' own origins."""
        self._indexes: dict[tuple[str, ...], tuple[_Index, _Index]] = {}

    def origin_of(self, host: str) -> str:
        """The locale's origin that a request's host selects. Empty for the site's."""
        return self._by_host.get(host_of(host), "") if host and self._by_host else ""

    def matches(self, request: Request, site_origin: str | None = None, route: Route | None = None) -> Iterator[Match]:
        """The candidate pages for a request, best first; with `route`, only that route's."""
        return self._matches(self._on_host(request, site_origin)[0], request, route, query_is_final=True)

    def redirect_matches(self, request: Request, site_origin: str | None, route: Route | None) -> Iterator[Match]:
        return self._matches(self._on_host(request, site_origin)[1], request, route, query_is_final=False)

    def _on_host(self, request: Request, site_origin: str | None) -> tuple["_Index", "_Index"]:
        # An origin that a source holds can turn out to be a locale's too.
        chosen, same_as_site = self.origin_of(request.host), self.origin_of(site_origin or "")
        origins = ("", same_as_site) if chosen in ("", same_as_site) else (chosen,)
        if origins not in self._indexes:
            self._indexes[origins] = _Index(self.patterns, origins), _Index(self.redirects, origins)
        return self._indexes[origins]

    def _matches(self, index: "_Index", request: Request, route: Route | None, query_is_final: bool) -> Iterator[Match]:
        """With `query_is_final`, a URL that fits a template with a query is tried on none without: it is a 404."""
        path = request.path
        patterns = index.starting(path)
        by_query = False
        for pattern in patterns:
            if route is not None and pattern.route is not route:
                continue
            if by_query and not pattern.has_query:
                return
            if (request.query or not pattern.has_query) and (match := pattern.match(request, path, self._lower)):
                by_query = by_query or (query_is_final and bool(pattern.template.query))
                yield match
        patterns = [p for p in patterns if p.route.rule.ignore_suffix and route in (None, p.route) and not p.has_query]
        for _ in range(0 if by_query or not patterns else MAX_IGNORED_SEGMENTS):
            path = path.rpartition("/")[0]
            for pattern in patterns if path else ():
                if match := pattern.match(request, path, self._lower):
                    match.ignored = request.path[len(path) :]
                    yield match


class _Index:
    """The patterns of one host, by their first segment."""

    def __init__(self, patterns: Sequence[UrlPattern], origins: Collection[str]) -> None:
        self._by_start: dict[str | None, list[UrlPattern]] = {None: []}
        """Under None are the patterns that may start with any segment. Each other list has those too."""
        for pattern in (pattern for pattern in patterns if pattern.origin in origins):
            if (start := _first_segment(pattern.template)) is None:
                for candidates in self._by_start.values():
                    candidates.append(pattern)
            else:
                self._by_start.setdefault(start, list(self._by_start[None])).append(pattern)

    def starting(self, path: str) -> list[UrlPattern]:
        return self._by_start.get(path[1:].partition("/")[0]) or self._by_start[None]


def _rank(pattern: UrlPattern, rules: Rules) -> tuple[bool, bool, int, bool]:
    template = pattern.template
    literals = sum(isinstance(segment, str) for segment in template.shape) + len(template.query)
    if template.is_stored:
        literals = rules.base_path.count("/")
    return not pattern.has_query, not pattern.paged, -literals, bool(pattern.redirect_reason)


class _Way(NamedTuple):
    """Templates by which a request on one origin reaches a route."""

    templates: Sequence[Template]
    row_locale: Locale
    locale: Locale
    redirect_reason: str
    origin: str


def _patterns(route: Route, rules: Rules) -> Iterator[UrlPattern]:
    for templates, row_locale, locale, reason, origin in _ways(route, rules):
        way = (row_locale, locale, reason, origin)
        # A stored URL has no prefix that could be missing or wrong.
        for template in (template for template in templates if not (reason and template.is_stored)):
            yield UrlPattern(route, template, False, *way)
            if template.is_stored:
                yield UrlPattern(route, template, False, *way, by_parameters=True)
            if route.suffix and not (route.suffix.in_query or route.suffix.whole):
                yield UrlPattern(route, template, True, *way)
        if templates and (later := templates[0].later):
            yield UrlPattern(route, later, True, *way)


def _ways(route: Route, rules: Rules) -> Iterator[_Way]:
    default = route.locales[0]

    def under(prefix: str, templates: Sequence[Template]) -> list[Template]:
        return [rules.site.mount(template, prefix, route.rule.trailing_slash) for template in templates]

    def unprefixed(locale: Locale) -> tuple[Template, ...]:
        return route.localized.get(locale.code, ()) + route.shared

    for locale in route.locales:
        # Where locales share a prefix, the shared paths are another locale's own.
        alone = sum((other.origin, other.prefix) == (locale.origin, locale.prefix) for other in route.locales) == 1
        shared = under(locale.prefix, route.shared) if alone else []
        if own := route.templates.get(locale.code):
            yield _Way(own, locale, locale, "", locale.origin)
            others = [template for template in shared if template.text not in {t.text for t in own}]
            yield _Way(others, locale, locale, "the locale has its own path", locale.origin)
        elif default.code in route.templates:
            for row_locale in (locale, default) if route.rule.locale else (default,):
                yield _Way(shared, row_locale, default, f"{locale.code} does not serve this route", locale.origin)
    for origin in dict.fromkeys(locale.origin for locale in route.locales):
        first, *rest = (locale for locale in route.locales if locale.origin == origin)
        if first.code not in route.templates:
            continue
        if all(locale.prefix for locale in (first, *rest)):
            yield _Way(under("", unprefixed(first)), first, first, "the URL has no locale prefix", origin)
        elif first.spare_prefix:
            spare = under(first.spare_prefix, unprefixed(first))
            yield _Way(spare, first, first, "the default locale has no prefix", origin)


def _first_segment(template: Template) -> str | None:
    first = template.shape[0] if template.shape else None
    return encode(decode(first)) if isinstance(first, str) else None
