"""What a front end with routes and cached pages of its own must know about a path, beside its decision."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from sitecanon.policy.decision import Decision
from sitecanon.policy.pattern import Match, UrlPattern
from sitecanon.policy.request import BadRequestError, Request, parse_request
from sitecanon.policy.router import Router
from sitecanon.rules.model import Route, Rules
from sitecanon.urls.encoding import decode
from sitecanon.urls.origin import host_of


class PathFacts(NamedTuple):
    host: str | None = None
    """The site's host that the URL is for, which is that of `site.origin` unless a locale has the requested one."""
    captured: tuple[str, ...] = ()
    """The decoded segments that the rules do not spell out. An application's own route for one of them comes first."""
    varies_by_query: bool = False
    """Whether a query can change the page's tags, so that a head which is cached by path must hold none."""


class PathReader:
    """Gives the `PathFacts` of a site's decisions."""

    def __init__(self, rules: Rules, router: Router) -> None:
        self._rules = rules
        self._router = router
        self._query_paths = [
            (pattern.origin, re.compile(pattern.regex)) for pattern in router.patterns if pattern.template.query
        ]

    def facts(self, decision: Decision, origin: str | None) -> PathFacts:
        """Describe the path of a decision's URL. `origin` is the site's."""
        route = self._rules.routes.get(decision.route or "")
        try:
            request = parse_request(decision.url, self._rules.site.case == "lower")
            match = next(self._deciding_matches(request, route, origin), None)
        except BadRequestError:
            return PathFacts()
        own_origin = self._router.origin_of(request.host)
        return PathFacts(
            host=host_of(own_origin or origin or "") or None,
            captured=_captured(request, match) if match or not decision.route else (),
            varies_by_query=route is not None and self._varies_by_query(request, decision, route, own_origin),
        )

    def _deciding_matches(self, request: Request, route: Route | None, origin: str | None) -> Iterator[Match]:
        """Yield the matches of the decision's route or, where no row was found, those that fit."""
        pages = self._router.matches(request, origin, route)
        if not route:
            return (match for match in pages if match.fits)
        return chain(pages, self._router.redirect_matches(request, origin, route))

    def _varies_by_query(self, request: Request, decision: Decision, route: Route, own_origin: str) -> bool:
        if route.keep_query or route.rule.indexable_query or (route.suffix and route.suffix.in_query):
            return True
        if "?" in (decision._own_url or "") and request.query:
            return True
        return any(origin in ("", own_origin) and path.fullmatch(request.path) for origin, path in self._query_paths)


def _captured(request: Request, match: Match | None) -> tuple[str, ...]:
    """List the request's segments that are no literals of the match. A stored URL spells out every one."""
    if match and match.pattern.template.is_stored:
        return ()
    literals = _literals(match.pattern) if match else set()
    segments = zip(_segments(request.spelled), _segments(request.path), strict=True)
    return tuple(spelled for spelled, matched in segments if matched not in literals)


def _literals(pattern: UrlPattern) -> set[str]:
    texts = [part for part in pattern.template.shape if isinstance(part, str)]
    suffix = pattern.route.suffix
    if suffix and pattern.paged:
        texts += [suffix.before, suffix.after]
    return {segment for text in texts for segment in _segments(text)}


def _segments(path: str) -> list[str]:
    return [decode(segment) for segment in path.split("/") if segment]
