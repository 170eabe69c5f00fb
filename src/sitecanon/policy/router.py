"""Every URL pattern that the rules know, in the order in which a request tries them."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial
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
        """Make and rank the URL patterns of every route, keeping page routes and redirect routes apart."""
        self._lower = rules.site.case == "lower"
        ranked = [pattern for route in rules.routes.values() for pattern in _route_patterns(route, rules)]
        ranked.sort(key=lambda pattern: _rank(pattern, rules))  # A stable sort: file order breaks ties.
        self.patterns = [pattern for pattern in ranked if not pattern.route.rule.redirect_to]
        self.redirects = [pattern for pattern in ranked if pattern.route.rule.redirect_to]
        self._by_host = {host_of(locale.origin): locale.origin for locale in rules.locales if locale.origin}
        self.origins = tuple(self._by_host.values())
        """The locales' own origins."""
        self._indexes: dict[tuple[str, ...], tuple[_Index, _Index]] = {}

    def origin_of(self, host: str) -> str:
        """Find the locale's origin that a request's host selects. An empty result means the site's."""
        return self._by_host.get(host_of(host), "") if host and self._by_host else ""

    def matches(self, request: Request, site_origin: str | None = None, route: Route | None = None) -> Iterator[Match]:
        """Match a request against the page routes, or only against `route`, best match first."""
        page_index, _ = self._indexes_for_host(request, site_origin)
        return self._matches(page_index, request, route, query_is_final=True)

    def redirect_matches(self, request: Request, site_origin: str | None, route: Route | None) -> Iterator[Match]:
        """Match a request against the redirect routes, or only against `route`, best match first."""
        _, redirect_index = self._indexes_for_host(request, site_origin)
        return self._matches(redirect_index, request, route, query_is_final=False)

    def _indexes_for_host(self, request: Request, site_origin: str | None) -> tuple["_Index", "_Index"]:
        """Give the index of page patterns and that of redirect patterns, for the request's host."""
        chosen = self.origin_of(request.host)
        # An origin that a source holds can turn out to be a locale's too.
        same_as_site = self.origin_of(site_origin or "")
        origins = ("", same_as_site) if chosen in ("", same_as_site) else (chosen,)
        if origins not in self._indexes:
            self._indexes[origins] = _Index(self.patterns, origins), _Index(self.redirects, origins)
        return self._indexes[origins]

    def _matches(self, index: "_Index", request: Request, route: Route | None, query_is_final: bool) -> Iterator[Match]:
        """Yield the matches of the whole path, and then those of `ignore_suffix`.

        With `query_is_final`, a URL that fits a template with a query is tried on none without: it is a 404.
        """
        patterns = index.patterns_for(request.path)
        matched_by_query = False
        for pattern in patterns:
            if route is not None and pattern.route is not route:
                continue
            if matched_by_query and not pattern.has_query:
                return
            if not request.query and pattern.has_query:
                continue
            match = pattern.match(request, request.path, self._lower)
            if match:
                if query_is_final and pattern.template.query:
                    matched_by_query = True
                yield match
        ignoring_suffix = [
            pattern
            for pattern in patterns
            if pattern.route.rule.ignore_suffix and route in (None, pattern.route) and not pattern.has_query
        ]
        if ignoring_suffix and not matched_by_query:
            yield from self._shortened_matches(ignoring_suffix, request)

    def _shortened_matches(self, patterns: Sequence[UrlPattern], request: Request) -> Iterator[Match]:
        """Yield the matches of the request's path, as one segment after another is taken off its end."""
        path = request.path
        for _ in range(MAX_IGNORED_SEGMENTS):
            path = path.rpartition("/")[0]
            if not path:
                return
            for pattern in patterns:
                match = pattern.match(request, path, self._lower)
                if match:
                    match.ignored = request.path[len(path) :]
                    yield match


class _Index:
    """The patterns of one host, by their first segment."""

    def __init__(self, patterns: Sequence[UrlPattern], origins: Collection[str]) -> None:
        """Index those of `patterns` that are on one of `origins`, keeping their order."""
        self._by_first_segment: dict[str | None, list[UrlPattern]] = {None: []}
        """Under None are the patterns that may start with any segment. Each other list has those too."""
        for pattern in patterns:
            if pattern.origin not in origins:
                continue
            start = _first_segment(pattern.template)
            if start is None:
                for candidates in self._by_first_segment.values():
                    candidates.append(pattern)
            else:
                self._by_first_segment.setdefault(start, list(self._by_first_segment[None])).append(pattern)

    def patterns_for(self, path: str) -> list[UrlPattern]:
        start = path[1:].partition("/")[0]
        return self._by_first_segment.get(start) or self._by_first_segment[None]


def _rank(pattern: UrlPattern, rules: Rules) -> tuple[bool, bool, int, bool]:
    """Make a pattern's sort key: queries first, then later pages, then more literals, then no redirect."""
    template = pattern.template
    literals = sum(isinstance(segment, str) for segment in template.shape) + len(template.query)
    if template.is_stored:
        literals = rules.base_path.count("/")
    return not pattern.has_query, not pattern.paged, -literals, bool(pattern.redirect_reason)


class _Mount(NamedTuple):
    """Templates by which a request on one origin reaches a route."""

    templates: Sequence[Template]
    row_locale: Locale
    locale: Locale
    redirect_reason: str
    origin: str


def _route_patterns(route: Route, rules: Rules) -> Iterator[UrlPattern]:
    """Yield every URL pattern of a route: each template under each origin and prefix, for first and later pages."""
    for mount in _mounts(route, rules):
        make_pattern = partial(
            UrlPattern,
            route,
            row_locale=mount.row_locale,
            locale=mount.locale,
            redirect_reason=mount.redirect_reason,
            origin=mount.origin,
        )
        for template in mount.templates:
            if mount.redirect_reason and template.is_stored:
                continue  # A stored URL has no prefix that could be missing or wrong.
            yield make_pattern(template, paged=False)
            if template.is_stored:
                yield make_pattern(template, paged=False, by_parameters=True)
            if route.suffix and not (route.suffix.in_query or route.suffix.whole):
                yield make_pattern(template, paged=True)
        if mount.templates and mount.templates[0].later:
            yield make_pattern(mount.templates[0].later, paged=True)


def _mounts(route: Route, rules: Rules) -> Iterator[_Mount]:
    """Yield every place at which a route is reached: each locale's own paths, and those that redirect to them."""
    default = route.locales[0]

    def under(prefix: str, templates: Sequence[Template]) -> list[Template]:
        return [rules.site.mount(template, prefix, route.rule.trailing_slash) for template in templates]

    def unprefixed(locale: Locale) -> tuple[Template, ...]:
        return route.localized.get(locale.code, ()) + route.shared

    for locale in route.locales:
        # Where locales share a prefix, the shared paths are another locale's own.
        sharing = [other for other in route.locales if (other.origin, other.prefix) == (locale.origin, locale.prefix)]
        shared = under(locale.prefix, route.shared) if len(sharing) == 1 else []
        templates = route.templates.get(locale.code)
        if templates:
            yield _Mount(templates, locale, locale, "", locale.origin)
            texts = {template.text for template in templates}
            others = [template for template in shared if template.text not in texts]
            yield _Mount(others, locale, locale, "the locale has its own path", locale.origin)
        elif default.code in route.templates:
            row_locales = (locale, default) if route.rule.locale else (default,)
            for row_locale in row_locales:
                yield _Mount(shared, row_locale, default, f"{locale.code} does not serve this route", locale.origin)
    for origin in dict.fromkeys(locale.origin for locale in route.locales):
        on_origin = [locale for locale in route.locales if locale.origin == origin]
        first = on_origin[0]
        if first.code not in route.templates:
            continue
        if all(locale.prefix for locale in on_origin):
            yield _Mount(under("", unprefixed(first)), first, first, "the URL has no locale prefix", origin)
        elif first.spare_prefix:
            spare = under(first.spare_prefix, unprefixed(first))
            yield _Mount(spare, first, first, "the default locale has no prefix", origin)


def _first_segment(template: Template) -> str | None:
    """Give a template's first segment as a parsed request spells it. Return None unless it is literal."""
    first = template.shape[0] if template.shape else None
    return encode(decode(first)) if isinstance(first, str) else None
