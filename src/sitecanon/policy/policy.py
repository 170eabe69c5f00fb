"""The decision: errors first, then redirects, then noindex, and otherwise a canonical."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from sitecanon.errors import SitecanonError
from sitecanon.policy import parameters, redirects
from sitecanon.policy.alternates import alternates_of
from sitecanon.policy.conditions import Effect
from sitecanon.policy.decision import INDEXABLE, Decision
from sitecanon.policy.locator import FindRows, Located, Locator
from sitecanon.policy.origin import request_origin
from sitecanon.policy.page import Page
from sitecanon.policy.request import BadRequestError, Request, parse_request
from sitecanon.policy.router import Router
from sitecanon.rules.model import Route, Rules
from sitecanon.urls.cells import CellError, Row
from sitecanon.urls.columns import Probe


class Policy:
    """The rules as a function from a URL to its decision. It holds no other state, so threads may share it."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.router = Router(rules)

    def locator(self, lookup: FindRows, origin: str | None, only: Route | None = None) -> Locator:
        return Locator(self.rules, self.router, lookup, origin, only)

    def decide(self, url: str, lookup: FindRows, origin: str | None, only: Route | None = None) -> Decision:
        """Decide the status, canonical, robots and alternates of one URL.

        `origin` is the site's. With `only`, the rows are that route's, and no redirect chain is followed.
        """
        locator = self.locator(_memoized(lookup), origin, only)
        lower = self.rules.site.case == "lower"
        reasons: list[str] = []

        def step(target: str) -> Decision:
            return _decide_step(target, parse_request(target, lower), locator, [], with_alternates=False)

        try:
            request = parse_request(url, lower)
            if not (origin or self.router.origin_of(request.host)):
                locator.origin = request_origin(self.rules.site, request.host)
            decision = _decide_step(url, request, locator, reasons, with_alternates=True)
            if decision.redirect and not only and self.rules.routes[decision.route or ""].rule.redirect_to:
                return redirects.follow(decision, locator, step)
        except BadRequestError as error:
            return Decision(url, error.status, reasons=(str(error),))
        except (SitecanonError, CellError) as error:
            route = locator.tried.name if locator.tried else None
            matched = _fits_a_route(request, locator)
            return Decision(url, 500, route, reasons=(*reasons, str(error)), matched=matched, _error=error)
        return decision


def noindex_if_closed(decision: Decision, rules: Rules) -> Decision:
    """Make a page noindex where `robots.closed` is true. Its sitemap is still built, so `in_sitemap` stands."""
    if not (rules.is_closed and decision.indexable):
        return decision
    robots = _with_noindex(decision.robots)
    reasons = (*decision.reasons, "robots.closed is true, so it is noindex")
    return replace(decision, indexable=False, robots=robots, canonical=None, alternates={}, reasons=reasons)


def _memoized(lookup: FindRows) -> FindRows:
    """Cache look-ups for the length of one decision.

    One decision asks for the same rows several times: a page's versions often share their key.
    """
    results: list[tuple[str | None, Sequence[Sequence[Probe]], Sequence[Row]]] = []

    def find(route: Route, wanted: Sequence[Sequence[Probe]]) -> Sequence[Row]:
        for source, asked, rows in results:
            if source == route.source and asked == wanted:
                return rows
        rows = lookup(route, wanted)
        results.append((route.source, wanted, rows))
        return rows

    return find


def _fits_a_route(request: Request, locator: Locator) -> bool:
    try:
        return locator.fits(request)
    except BadRequestError:
        return False


def _decide_step(url: str, request: Request, locator: Locator, reasons: list[str], with_alternates: bool) -> Decision:
    """Decide one URL without following its redirect, and add each rule that fires to `reasons`."""
    located = locator.locate(request, reasons)
    redirect_row = redirects.winning_row(request, located, locator)
    if not (located or redirect_row):
        located, redirect_row = _locate_respelled(request, locator)
    if redirect_row:
        decision = redirects.first_step(url, request, redirect_row, locator.origin or "", reasons)
        return replace(decision, reasons=tuple(reasons), matched=bool(located) or _fits_a_route(request, locator))
    if not located:
        return Decision(
            url, 404, reasons=tuple(reasons) or ("no route matches",), matched=_fits_a_route(request, locator)
        )
    match, page = located
    reasons.append(f'route "{page.route.name}" matches {match.pattern.template.text}')
    if match.ignored:
        reasons.append(f"ignore_suffix: {match.ignored} is left out")
    outcome = _decide_outcome(request, located, locator, reasons, with_alternates)
    unlisted = outcome.unlisted
    reasons.append(f"not in the sitemap: {unlisted}" if unlisted else "in the sitemap: it is its own canonical")
    return Decision(
        url=url,
        status=outcome.status,
        route=page.route.name,
        indexable=outcome.indexable,
        robots=outcome.robots,
        canonical=outcome.canonical,
        redirect=outcome.redirect,
        alternates=outcome.alternates or {},
        reasons=tuple(reasons),
        locale=page.locale.code or None,
        page=page.number or None,
        in_sitemap=not unlisted,
        row=page.row_copy(),
        matched=True,
        _carriers=locator.rules.languages.hreflang,
        _own_url=page.url(locator.origin),
    )


def _locate_respelled(request: Request, locator: Locator) -> tuple[Located | None, Located | None]:
    """Find the page, or else the redirect row, that is stored in another Unicode form or with another slash."""
    locators = [locator]
    if "%" in request.path or request.query:
        unicode_locator = replace(locator, other_forms=True)
        locators.append(unicode_locator)
        located = unicode_locator.locate_any(request)
        if located:
            return located, None
        redirect_row = redirects.respelled_row(request, request, unicode_locator)
        if redirect_row:
            return None, redirect_row
    if "trailing_slash" not in locator.rules.site.redirect:
        return None, None
    for slash_locator in locators:
        located = slash_locator.locate_other_slash(request)
        if located:
            return located, None
        redirect_row = redirects.respelled_row(request, request.with_other_slash(), slash_locator)
        if redirect_row and redirect_row.match.pattern.template.is_stored:
            return None, redirect_row
    return None, None


class _Outcome(NamedTuple):
    """The fields of a `Decision` that depend on which step gave it."""

    status: int
    indexable: bool = False
    robots: str | None = None
    canonical: str | None = None
    redirect: str | None = None
    unlisted: str | None = None
    """Why the requested URL is not in the sitemap."""
    alternates: Mapping[str, str] | None = None


class _Redirect(NamedTuple):
    """A redirect to a page's own URL."""

    status: int
    query: str
    """The query to carry along."""
    reason: str


def _decide_outcome(
    request: Request, located: Located, locator: Locator, reasons: list[str], with_alternates: bool
) -> _Outcome:
    """Apply the rules to a located page: errors, then redirects, then noindex, then the canonical.

    Each rule that fires is added to `reasons`.
    """
    page = located.page
    route = page.route
    origin = page.locale.origin or locator.origin or ""
    path = page.path
    if not page.exists:
        reasons.append(f"the last page is {page.last_number}" if page.number else "that is not a page number")
        return _decide_missing_page(page, origin, locator.rules)

    # An unreadable flag is an error, which comes before a redirect.
    exclusions = page.exclusions(origin)
    nofollow = page.nofollow
    if exclusions and exclusions[0].effect is Effect.GONE:
        reasons.append(exclusions[0].explanation)
        return _Outcome(410, unlisted="it is gone")

    noindex = [condition.explanation for condition in exclusions if condition.effect is Effect.NOINDEX]
    is_own_url = located.is_own_url(request)
    owns_url = is_own_url or locator.owns(page)
    if not owns_url:
        reasons.append(f"its own URL, {path}, belongs to another page")
    elif not is_own_url:
        redirect = _find_redirect(request, located, locator.rules)
        if redirect:
            reasons.append(f"redirect: {redirect.reason}")
            target = parameters.with_query(origin + path, redirect.query)
            return _Outcome(redirect.status, redirect=target, unlisted="it redirects")

    override = page.override(origin)
    if request.query:
        noindex += parameters.noindex_reasons(request, route)
    if not (owns_url or override or _owner_is_indexed(page, locator, origin)):
        noindex.append("that page is not indexed there, so it cannot be this one's canonical")
    reasons += noindex
    for column in nofollow:
        reasons.append(f"nofollow_if: {column} is true")
    robots = _robots_value(route, bool(noindex), bool(nofollow))
    if noindex:
        return _Outcome(200, robots=robots, unlisted="it is noindex")
    if override:
        return _Outcome(200, True, robots, override, unlisted=f'"{route.rule.canonical}" gives it another canonical')
    if not origin:
        return _Outcome(200, True, robots, unlisted="there is no valid origin, so there is no canonical either")

    unlisted = None
    if not owns_url:
        unlisted = "another page owns its URL"
    elif exclusions:
        unlisted = exclusions[0].explanation
    elif origin.startswith("//"):
        unlisted = "a sitemap needs an origin with a scheme"
    elif not is_own_url:
        unlisted = f"the page is listed as {origin}{path}"
    kept = parameters.kept_query(request, route.keep_query, page) if route.keep_query else ""
    alternates = alternates_of(page, locator, kept) if with_alternates and page.locale.code and owns_url else None
    canonical = parameters.with_query(origin + path, kept)
    return _Outcome(200, True, robots, canonical, unlisted=unlisted, alternates=alternates)


def _decide_missing_page(page: Page, origin: str, rules: Rules) -> _Outcome:
    """Give 404 for a page number that a list lacks or, past its end, the redirect that `out_of_range` asks for."""
    targets = {"redirect_to_first": 1, "redirect_to_last": page.last_number}
    number = targets.get(page.out_of_range(rules))
    if not number or not page.is_past_end or page.gone:
        return _Outcome(404, unlisted="there is no such page")
    target = origin + replace(page, number=number).path
    return _Outcome(rules.site.out_of_range_status, redirect=target, unlisted="it redirects")


def _owner_is_indexed(page: Page, locator: Locator, origin: str) -> bool:
    owner = locator.owner(page.path, page.locale.origin)
    return bool(owner and owner.is_own_canonical(origin))


def _find_redirect(request: Request, located: Located, rules: Rules) -> _Redirect | None:
    """Find the rule, if any, that redirects a request to the own URL of the page that it names."""
    match, page = located
    pattern = match.pattern
    template = pattern.template
    enabled = rules.site.redirect
    is_raw = bool(template.query) and not pattern.is_later_template
    slash = page.path.partition("?")[0].endswith("/") if template.is_stored else pattern.slash
    status = 301
    if pattern.redirect_reason:
        status = rules.languages.redirect_status
        reason = pattern.redirect_reason
    elif "raw_query" in enabled and is_raw and "?" not in page.first_path:
        judged = [name for name, _ in parameters.judged_parameters(request, page.route)]
        query = parameters.kept_query(request, [*page.route.keep_query, *judged], page)
        return _Redirect(status, query, "a raw query has a plain path")
    elif "page_number" in enabled and page.number == 1 and match.is_numbered and not pattern.misreads_own_urls:
        reason = "the first page has no number"
    elif "alias" in enabled and (_has_stale_decorative_value(located) if is_raw else not request.is_spelled(page.path)):
        reason = "an alias leads to the page's own URL"
    elif "trailing_slash" in enabled and request.path and request.slash != slash:
        reason = f"the path {'needs a' if slash else 'takes no'} trailing slash"
    else:
        return None
    query = parameters.query_without(request, parameters.own_parameters(page, template))
    return _Redirect(status, query, reason)


def _has_stale_decorative_value(located: Located) -> bool:
    """Tell whether the request fits the page's own template, but with an old decorative value."""
    template = located.match.pattern.template
    if template is not located.page.template:
        return False
    return any(placeholder.decorative for placeholder in template.placeholders) and not located.has_own_values


def _with_noindex(robots: str | None) -> str:
    others = [directive for directive in (robots or "").split(",") if directive not in ("", "index", "all")]
    follow = [] if {"follow", "nofollow"} & set(others) else ["follow"]
    return ",".join(["noindex", *follow, *others])


def _robots_value(route: Route, noindex: bool, nofollow: bool) -> str:
    """Combine the route's fixed robots value with the page's noindex and nofollow."""
    robots = route.rule.robots
    if noindex and not route.always_noindex:
        robots = _with_noindex(robots)
    robots = robots or INDEXABLE
    if not nofollow:
        return robots
    directives = robots.split(",")
    if "nofollow" in directives or "none" in directives:
        return robots
    index = "noindex" if "noindex" in directives else "index"
    others = [directive for directive in directives if directive not in (index, "follow", "all")]
    return ",".join([index, "nofollow", *others])
