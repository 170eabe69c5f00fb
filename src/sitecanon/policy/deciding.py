"""The decision: errors first, then redirects, then noindex, and otherwise a canonical."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from sitecanon.errors import SitecanonError
from sitecanon.policy.conditions import Effect
from sitecanon.policy.decision import INDEXABLE, Decision
from sitecanon.policy.locating import FindRows, Locator
from sitecanon.policy.origin import request_origin
from sitecanon.policy.page import Page, page_of
from sitecanon.policy.request import BadRequestError, Request, parse_request
from sitecanon.policy.routing import Match, Router
from sitecanon.rules.locales import NO_LOCALE
from sitecanon.rules.model import Route, Rules
from sitecanon.urls.cells import CellError
from sitecanon.urls.encoding import encode
from sitecanon.urls.hreflang import X_DEFAULT


class Policy:
    """Holds no state but the rules, so threads may share it."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.router = Router(rules)

    def locator(self, lookup: FindRows, origin: str | None, only: Route | None = None) -> Locator:
        return Locator(self.rules, self.router, lookup, origin, only)

    def decide(self, url: str, lookup: FindRows, origin: str | None, only: Route | None = None) -> Decision:
        locator = self.locator(lookup, origin, only)
        reasons: list[str] = []
        try:
            request = parse_request(url, self.rules.site.case == "lower")
            locator.origin = origin or request_origin(self.rules.site, request.host)
            if found := locator.locate(request, reasons):
                return _decide(url, request, *found, locator, reasons)
        except BadRequestError as error:
            return Decision(url, error.status, reasons=(str(error),))
        except (SitecanonError, CellError) as error:
            return Decision(url, 500, locator.tried.name if locator.tried else None, reasons=(*reasons, str(error)))
        return Decision(url, 404, reasons=tuple(reasons) or ("no route matches",))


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


def _decide(url: str, request: Request, match: Match, page: Page, locator: Locator, reasons: list[str]) -> Decision:
    route, path = page.route, page.path
    reasons.append(f'route "{route.name}" matches {match.pattern.template.text}')
    if match.ignored:
        reasons.append(f"ignore_suffix: {match.ignored} is left out")
    status, indexable, robots, canonical, redirect, unlisted, alternates = _answer(
        request, match, page, locator, reasons
    )
    reasons.append(f"not in the sitemap: {unlisted}" if unlisted else "in the sitemap: it is its own canonical")
    return Decision(
        url=url,
        status=status,
        route=route.name,
        indexable=indexable,
        robots=robots,
        canonical=canonical,
        redirect=redirect,
        alternates=alternates or {},
        reasons=tuple(reasons),
        locale=page.locale.code or None,
        page=page.number or None,
        in_sitemap=not unlisted,
        row=page.row,
        _carriers=locator.rules.languages.hreflang,
        _own_path=path,
    )


def _answer(request: Request, match: Match, page: Page, locator: Locator, reasons: list[str]) -> _Answer:
    route, origin, path = page.route, locator.origin or "", page.path
    if not page.exists:
        reasons.append(f"the last page is {page.last_number}" if page.number else "that is not a page number")
        return _Answer(404, unlisted="there is no such page")

    exclusions = page.exclusions(origin)  # An unreadable flag is an error, which comes before a redirect.
    if exclusions and exclusions[0].effect is Effect.GONE:
        reasons.append(exclusions[0].explanation)
        return _Answer(410, unlisted="it is gone")

    noindex = [found.explanation for found in exclusions if found.effect is Effect.NOINDEX]
    is_own_url = request.is_exactly(path)
    if not (owns := is_own_url or locator.owns(page)):
        reasons.append(f"its own URL, {path}, belongs to another page")
    elif not is_own_url and (move := _redirect(request, match, page, locator.rules)):
        status, query, why = move
        reasons.append(f"redirect: {why}")
        return _Answer(status, redirect=origin + _with_query(path, query), unlisted="it redirects")

    override = page.override(origin)
    if request.query:
        noindex += _query_reasons(request, route)
    if not (owns or override or ((owner := locator.owner(path)) and owner.is_own_canonical(origin))):
        noindex.append("that page is not indexed there, so it cannot be this one's canonical")
    if noindex:
        reasons += noindex
        return _Answer(200, robots=_noindex_robots(route), unlisted="it is noindex")

    robots = route.rule.robots or INDEXABLE
    if override:
        return _Answer(200, True, robots, override, unlisted=f'"{route.rule.canonical}" gives it another canonical')
    if not origin:
        return _Answer(200, True, robots, unlisted="there is no valid origin, so there is no canonical either")
    unlisted = next((found.explanation for found in exclusions), None) if owns else "another page owns its URL"
    if not unlisted and origin.startswith("//"):
        unlisted = "a sitemap needs an origin with a scheme"
    if not (unlisted or is_own_url):
        unlisted = f"the page is listed as {origin}{path}"
    kept = _query(request, route.keep_query, page) if route.keep_query else ""
    alternates = _alternates(page, locator, origin, kept) if page.locale.code and owns else None
    return _Answer(200, True, robots, origin + _with_query(path, kept), None, unlisted, alternates)


def _redirect(request: Request, match: Match, page: Page, rules: Rules) -> tuple[int, str, str] | None:
    """The status, the query to carry along, and the reason."""
    pattern, asked_for = match.pattern, rules.site.redirect
    status = 301
    if pattern.redirect_reason:
        status, why = rules.languages.redirect_status, pattern.redirect_reason
    elif pattern.template.query and not page.template.query and "raw_query" in asked_for:
        known = (*page.route.keep_query, *page.route.rule.indexable_query)
        return status, _query(request, known, page), "a raw query has a plain path"
    elif "alias" in asked_for and not pattern.template.query and not request.is_spelled(page.path):
        why = "an alias leads to the page's own URL"
    elif "trailing_slash" in asked_for and request.path and request.slash != pattern.slash:
        why = f"the path {'needs a' if pattern.slash else 'takes no'} trailing slash"
    else:
        return None
    spent = _own_parameters(page, pattern.template.query)
    return status, "&".join(p for p in request.query.split("&") if p and p.partition("=")[0] not in spent), why


def _own_parameters(page: Page, query: Iterable[tuple[str, object]] = ()) -> set[str]:
    """The parameters that a URL of this page spends on naming it."""
    names = {name for name, _ in (*page.template.query, *query)}
    suffix = page.route.suffix
    return names | {suffix.parameter} if suffix and (names or suffix.in_query) else names


def _query(request: Request, names: Iterable[str], page: Page) -> str:
    """Those parameters of the request, in the rules' order, so that one page has one canonical."""
    own = _own_parameters(page)
    wanted = [name for name in dict.fromkeys(names) if name not in own]
    return "&".join(f"{encode(name)}={encode(value)}" for name in wanted for value in request.values(name) if value)


def _with_query(path: str, query: str) -> str:
    return f"{path}{'&' if '?' in path else '?'}{query}" if query else path


def _query_reasons(request: Request, route: Route) -> list[str]:
    return [
        f'indexable_query: {name} is "{value}", not {" or ".join(allowed) or "absent"}'
        for name, allowed in route.rule.indexable_query.items()
        for value in request.values(name)
        if value not in allowed
    ]


def _noindex_robots(route: Route) -> str:
    fixed = route.rule.robots
    if fixed and route.always_noindex:
        return fixed
    others = [rule for rule in (fixed or "").split(",") if rule not in ("", "index", "all")]
    return ",".join(["noindex", *([] if {"follow", "nofollow"} & set(others) else ["follow"]), *others])


def _alternates(page: Page, locator: Locator, origin: str, query: str) -> dict[str, str]:
    survivors: dict[str, Page] = {}
    for version in locator.versions(page):
        if version.locale.code not in survivors and _survives(version, page, locator, origin):
            survivors[version.locale.code] = version
    own = survivors.get(page.locale.code)
    if len(survivors) < 2 or own is None or own.path != page.path:
        return {}
    urls = {code: origin + _with_query(version.path, query) for code, version in survivors.items()}
    target = locator.rules.x_default
    default = chooser_url(target, origin) if isinstance(target, Route) else target and urls.get(target.code)
    return urls | {X_DEFAULT: default} if default else urls


def _survives(version: Page, page: Page, locator: Locator, origin: str) -> bool:
    try:
        return version.is_own_canonical(origin) and (version.is_same(page) or locator.owns(version))
    except CellError:  # It is a 500 for that row alone.
        return False


def chooser_url(route: Route, origin: str) -> str | None:
    page = page_of(route, {}, NO_LOCALE)
    return origin + page.path if page and page.is_own_canonical(origin) else None
