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
    """Holds no state but the rules, so threads may share it."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.router = Router(rules)

    def locator(self, lookup: FindRows, origin: str | None, only: Route | None = None) -> Locator:
        return Locator(self.rules, self.router, lookup, origin, only)

    def decide(self, url: str, lookup: FindRows, origin: str | None, only: Route | None = None) -> Decision:
        """`origin` is the site's. With `only`, the rows are that route's, and no redirect chain is followed."""
        locator, lower = self.locator(_memoized(lookup), origin, only), self.rules.site.case == "lower"
        reasons: list[str] = []

        def step(target: str) -> Decision:
            return _decide_once(target, parse_request(target, lower), locator, [], with_alternates=False)

        try:
            request = parse_request(url, lower)
            if not (origin or self.router.origin_of(request.host)):
                locator.origin = request_origin(self.rules.site, request.host)
            decision = _decide_once(url, request, locator, reasons, with_alternates=True)
            if decision.redirect and not only and self.rules.routes[decision.route or ""].rule.redirect_to:
                return redirects.follow(decision, locator, step)
        except BadRequestError as error:
            return Decision(url, error.status, reasons=(str(error),))
        except (SitecanonError, CellError) as error:
            route = locator.tried.name if locator.tried else None
            return Decision(
                url, 500, route, reasons=(*reasons, str(error)), matched=_fits(request, locator), _error=error
            )
        return decision


def on_a_closed_site(decision: Decision, rules: Rules) -> Decision:
    """Make a page noindex where `robots.closed` is true. Its sitemap is still built, so `in_sitemap` stands."""
    if not (rules.is_closed and decision.indexable):
        return decision
    robots = _with_noindex(decision.robots)
    reasons = (*decision.reasons, "robots.closed is true, so it is noindex")
    return replace(decision, indexable=False, robots=robots, canonical=None, alternates={}, reasons=reasons)


def _memoized(lookup: FindRows) -> FindRows:
    """One decision asks for the same rows several times: a page's versions often share their key."""
    answers: list[tuple[str | None, Sequence[Sequence[Probe]], Sequence[Row]]] = []

    def find(route: Route, wanted: Sequence[Sequence[Probe]]) -> Sequence[Row]:
        for source, asked, rows in answers:
            if source == route.source and asked == wanted:
                return rows
        answers.append((route.source, wanted, lookup(route, wanted)))
        return answers[-1][2]

    return find


def _fits(request: Request, locator: Locator) -> bool:
    try:
        return locator.fits(request)
    except BadRequestError:
        return False


def _decide_once(url: str, request: Request, locator: Locator, reasons: list[str], with_alternates: bool) -> Decision:
    found = locator.locate(request, reasons)
    old = redirects.winning_row(request, found, locator)
    if not (found or old):
        found, old = _locate_respelled(request, locator)
    if old:
        decision = redirects.first_step(url, request, old, locator.origin or "", reasons)
        return replace(decision, reasons=tuple(reasons), matched=bool(found) or _fits(request, locator))
    if not found:
        return Decision(url, 404, reasons=tuple(reasons) or ("no route matches",), matched=_fits(request, locator))
    match, page = found
    reasons.append(f'route "{page.route.name}" matches {match.pattern.template.text}')
    if match.ignored:
        reasons.append(f"ignore_suffix: {match.ignored} is left out")
    answer = _answer(request, found, locator, reasons, with_alternates)
    unlisted = answer.unlisted
    reasons.append(f"not in the sitemap: {unlisted}" if unlisted else "in the sitemap: it is its own canonical")
    return Decision(
        url=url,
        status=answer.status,
        route=page.route.name,
        indexable=answer.indexable,
        robots=answer.robots,
        canonical=answer.canonical,
        redirect=answer.redirect,
        alternates=answer.alternates or {},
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
    may_differ = "%" in request.path or request.query
    in_other_forms = [replace(locator, other_forms=True)] if may_differ else []
    for each in in_other_forms:
        if found := each.locate_any(request):
            return found, None
        if old := redirects.respelled_row(request, request, each):
            return None, old
    for each in [locator, *in_other_forms] if "trailing_slash" in locator.rules.site.redirect else ():
        if found := each.locate_other_slash(request):
            return found, None
        old = redirects.respelled_row(request, request.with_other_slash(), each)
        if old and old.match.pattern.template.is_stored:
            return None, old
    return None, None


class _Answer(NamedTuple):
    """The fields of a `Decision` that depend on which step gave it."""

    status: int
    indexable: bool = False
    robots: str | None = None
    canonical: str | None = None
    redirect: str | None = None
    unlisted: str | None = None
    """Why the requested URL is not in the sitemap."""
    alternates: Mapping[str, str] | None = None


def _answer(request: Request, found: Located, locator: Locator, reasons: list[str], with_alternates: bool) -> _Answer:
    page = found.page
    route, origin, path = page.route, page.locale.origin or locator.origin or "", page.path
    if not page.exists:
        reasons.append(f"the last page is {page.last_number}" if page.number else "that is not a page number")
        return _Answer(404, unlisted="there is no such page")

    # An unreadable flag is an error, which comes before a redirect.
    exclusions, nofollow = page.exclusions(origin), page.nofollow
    if exclusions and exclusions[0].effect is Effect.GONE:
        reasons.append(exclusions[0].explanation)
        return _Answer(410, unlisted="it is gone")

    noindex = [condition.explanation for condition in exclusions if condition.effect is Effect.NOINDEX]
    is_own_url = found.is_own_url(request)
    if not (owns := is_own_url or locator.owns(page)):
        reasons.append(f"its own URL, {path}, belongs to another page")
    elif not is_own_url and (move := _redirect(request, found, locator.rules)):
        status, query, why = move
        reasons.append(f"redirect: {why}")
        return _Answer(status, redirect=parameters.with_query(origin + path, query), unlisted="it redirects")

    override = page.override(origin)
    if request.query:
        noindex += parameters.noindex_reasons(request, route)
    if not (owns or override or _owner_is_indexed(page, locator, origin)):
        noindex.append("that page is not indexed there, so it cannot be this one's canonical")
    reasons += [*noindex, *(f"nofollow_if: {column} is true" for column in nofollow)]
    robots = _robots(route, bool(noindex), bool(nofollow))
    if noindex:
        return _Answer(200, robots=robots, unlisted="it is noindex")
    if override:
        return _Answer(200, True, robots, override, unlisted=f'"{route.rule.canonical}" gives it another canonical')
    if not origin:
        return _Answer(200, True, robots, unlisted="there is no valid origin, so there is no canonical either")

    unlisted = next((condition.explanation for condition in exclusions), None) if owns else "another page owns its URL"
    if not unlisted and origin.startswith("//"):
        unlisted = "a sitemap needs an origin with a scheme"
    if not (unlisted or is_own_url):
        unlisted = f"the page is listed as {origin}{path}"
    kept = parameters.kept_query(request, route.keep_query, page) if route.keep_query else ""
    alternates = alternates_of(page, locator, kept) if with_alternates and page.locale.code and owns else None
    canonical = parameters.with_query(origin + path, kept)
    return _Answer(200, True, robots, canonical, unlisted=unlisted, alternates=alternates)


def _owner_is_indexed(page: Page, locator: Locator, origin: str) -> bool:
    owner = locator.owner(page.path, page.locale.origin)
    return bool(owner and owner.is_own_canonical(origin))


def _redirect(request: Request, found: Located, rules: Rules) -> tuple[int, str, str] | None:
    """The status, the query to carry along, and the reason."""
    page, pattern, asked_for = found.page, found.match.pattern, rules.site.redirect
    template = pattern.template
    is_raw = bool(template.query) and not pattern.is_later_template
    slash = page.path.partition("?")[0].endswith("/") if template.is_stored else pattern.slash
    status = 301
    if pattern.redirect_reason:
        status, why = rules.languages.redirect_status, pattern.redirect_reason
    elif is_raw and "?" not in page.first_path and "raw_query" in asked_for:
        known = (*page.route.keep_query, *(name for name, _ in parameters.judged_parameters(request, page.route)))
        return status, parameters.kept_query(request, known, page), "a raw query has a plain path"
    elif "page_number" in asked_for and page.number == 1 and found.match.is_numbered and not pattern.misreads_own_urls:
        why = "the first page has no number"
    elif "alias" in asked_for and (_is_stale(found) if is_raw else not request.is_spelled(page.path)):
        why = "an alias leads to the page's own URL"
    elif "trailing_slash" in asked_for and request.path and request.slash != slash:
        why = f"the path {'needs a' if slash else 'takes no'} trailing slash"
    else:
        return None
    return status, parameters.query_without(request, parameters.own_parameters(page, template)), why


def _is_stale(found: Located) -> bool:
    """Whether the request fits the page's own template, but with an old decorative value."""
    template = found.match.pattern.template
    decorated = template is found.page.template and any(hole.decorative for hole in template.placeholders)
    return decorated and not found.has_own_values


def _with_noindex(robots: str | None) -> str:
    others = [rule for rule in (robots or "").split(",") if rule not in ("", "index", "all")]
    follow = [] if {"follow", "nofollow"} & set(others) else ["follow"]
    return ",".join(["noindex", *follow, *others])


def _robots(route: Route, noindex: bool, nofollow: bool) -> str:
    robots = route.rule.robots
    if noindex and not route.always_noindex:
        robots = _with_noindex(robots)
    robots = robots or INDEXABLE
    if nofollow and not {"nofollow", "none"} & set(given := robots.split(",")):
        index = "noindex" if "noindex" in given else "index"
        return ",".join([index, "nofollow", *(rule for rule in given if rule not in (index, "follow", "all"))])
    return robots
