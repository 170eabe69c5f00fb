"""Every URL pattern that the rules know, in the order in which a request tries them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from sitecanon.policy.request import Request
from sitecanon.rules.locales import Locale
from sitecanon.rules.model import Route, Rules
from sitecanon.urls.columns import Probe, is_digits
from sitecanon.urls.encoding import decode, encode
from sitecanon.urls.template import Template

MAX_IGNORED_SEGMENTS = 8
_MAX_PAGE_DIGITS = 15


@dataclass(frozen=True, eq=False)
class UrlPattern:
    """One template of a route, under one prefix, with or without the page suffix."""

    route: Route
    template: Template
    paged: bool
    row_locale: Locale
    """The locale whose rows it names."""
    locale: Locale
    """The locale of the page that it leads to."""
    redirect_reason: str = ""
    """Why it redirects there, where it is not one of that locale's own paths."""

    @property
    def rank(self) -> tuple[bool, bool, int, bool]:
        query = self.template.query
        literals = sum(isinstance(segment, str) for segment in self.template.shape) + len(query)
        return not query, not self.paged, -literals, bool(self.redirect_reason)

    @cached_property
    def regex(self) -> str:
        """One group for each placeholder of the path, then one for the page number."""
        return self.template.regex + (self.route.suffix.regex if self.paged and self.route.suffix else "")

    @cached_property
    def _compiled(self) -> re.Pattern[str]:
        return re.compile(self.regex)

    @cached_property
    def slash(self) -> bool:
        suffix = self.route.suffix
        return suffix.slash if self.paged and suffix and suffix.slash is not None else self.template.slash

    def match(self, request: Request, path: str, lower: bool) -> "Match | None":
        found = self._compiled.fullmatch(path)
        if not found or (self.route.exact_slash and path and request.slash != self.slash):
            return None
        captured, suffix = list(found.groups()), self.route.suffix
        if self.paged:
            number = captured.pop()
        elif suffix and request.query and (suffix.in_query or self.template.query):
            number = next(iter(request.values(suffix.parameter)), "")
        else:
            number = ""
        for name, part in self.template.query:
            value = next(iter(request.values(name)), "")
            value = encode(value.lower() if lower else value)
            if isinstance(part, str):
                if decode(value) != decode(part):
                    return None
                continue
            if part.segments != (1, 1):
                value = value.replace("%2F", "/").strip("/")
            if not re.fullmatch(part.regex, value):
                return None
            captured.append(value)
        probes = []
        for placeholder, text in zip(self.template.placeholders, captured, strict=True):
            # A literal within a segment can cut an escape in two.
            if ("%" in text and not _decodes(text)) or not (alternatives := placeholder.probes(text)):
                return None
            probes.append(alternatives)
        return Match(self, captured, probes, _page_number(number))


@dataclass(slots=True)
class Match:
    pattern: UrlPattern
    captured: list[str]
    probes: list[list[Probe]]
    """For each placeholder, the alternatives of which a row must satisfy one."""
    number: int
    """The page asked for; 0 where that is no page number."""
    ignored: str = field(default="")
    """The suffix that was left out to get this match."""


class Router:
    def __init__(self, rules: Rules) -> None:
        self._lower = rules.site.case == "lower"
        patterns = (pattern for route in rules.routes.values() for pattern in _patterns(route, rules))
        self.patterns = sorted(patterns, key=lambda pattern: pattern.rank)  # A stable sort: file order breaks ties.
        starts = [_first_segment(pattern.template) for pattern in self.patterns]
        self._by_start = {
            start: [pattern for pattern, own in zip(self.patterns, starts, strict=True) if own in (start, None)]
            for start in {*starts, None}
        }

    def matches(self, request: Request, route: Route | None = None) -> Iterator[Match]:
        """The candidates for a request, best first; with `route`, only that route's."""
        path = request.path
        patterns = self._by_start.get(path[1:].partition("/")[0]) or self._by_start[None]
        by_query = False
        for pattern in patterns:
            if route is not None and pattern.route is not route:
                continue
            if by_query and not pattern.template.query:
                return
            if (request.query or not pattern.template.query) and (match := pattern.match(request, path, self._lower)):
                by_query = bool(pattern.template.query)
                yield match
        patterns = [
            f for f in patterns if f.route.rule.ignore_suffix and route in (None, f.route) and not f.template.query
        ]
        for _ in range(0 if by_query or not patterns else MAX_IGNORED_SEGMENTS):
            path = path.rpartition("/")[0]
            for pattern in patterns if path else ():
                if match := pattern.match(request, path, self._lower):
                    match.ignored = request.path[len(path) :]
                    yield match


def _patterns(route: Route, rules: Rules) -> Iterator[UrlPattern]:
    default = route.locales[0]
    slash = route.rule.trailing_slash or rules.site.trailing_slash

    def under(prefix: str, templates: tuple[Template, ...]) -> list[Template]:
        return [template.under(rules.base_path + prefix, slash) for template in templates]

    bare = route.localized.get(default.code, ()) + route.shared
    ways: list[tuple[list[Template], Locale, Locale, str]] = []
    for locale in route.locales:
        shared = under(locale.prefix, route.shared)
        if locale.code in route.templates:
            own = list(route.templates[locale.code])
            ways.append((own, locale, locale, ""))
            texts = {template.text for template in own}
            ways.append(([t for t in shared if t.text not in texts], locale, locale, "the locale has its own path"))
        elif default.code in route.templates:
            named = (locale, default) if route.rule.locale else (default,)
            ways += [(shared, row_locale, default, f"{locale.code} does not serve this route") for row_locale in named]
    if default.code in route.templates and all(locale.prefix for locale in route.locales):
        ways.append((under("", bare), default, default, "the URL has no locale prefix"))
    elif default.code in route.templates and default.spare_prefix:
        ways.append((under(default.spare_prefix, bare), default, default, "the default locale has no prefix"))
    for templates, row_locale, locale, redirect_reason in ways:
        for template in templates:
            yield UrlPattern(route, template, False, row_locale, locale, redirect_reason)
            if route.suffix and not route.suffix.in_query:
                yield UrlPattern(route, template, True, row_locale, locale, redirect_reason)


def _first_segment(template: Template) -> str | None:
    first = template.shape[0] if template.shape else None
    return encode(decode(first)) if isinstance(first, str) else None


def _decodes(text: str) -> bool:
    try:
        decode(text)
    except ValueError:
        return False
    return True


def _page_number(text: str) -> int:
    if not text:
        return 1
    return int(text) if is_digits(text) and len(text) <= _MAX_PAGE_DIGITS else 0
