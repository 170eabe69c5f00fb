"""Redirect routes: the row that names an old URL, its target, and the chain that follows."""

import re
from collections.abc import Callable
from dataclasses import replace

from sitecanon.policy.decision import Decision
from sitecanon.policy.locator import Located, Locator
from sitecanon.policy.page import page_of
from sitecanon.policy.parameters import own_parameters, parameter_name, query_without, with_query
from sitecanon.policy.request import BadRequestError, Request
from sitecanon.rules.model import Route
from sitecanon.rules.schema.locales import Locale
from sitecanon.urls.cells import Row, cell
from sitecanon.urls.stored import query_pair, query_pairs, redirect_target

MAX_REDIRECTS = 10
_TEMPORARY = (302, 307)


def target_of(route: Route, row: Row, locale: Locale, site_origin: str = "") -> str | None:
    """Find where a redirect row leads in one step. Return None where it has no usable target.

    A target that is only a path is on the request's host.
    """
    target = route.target
    if target:
        served = locale if locale.code in target.templates else target.locales[0]
        page = page_of(target, {**dict.fromkeys(route.wants), **row}, served)
        return page.url(site_origin) if page else None
    rule = route.rule.redirect_to
    if not rule:
        return None
    if rule.column:
        return redirect_target(cell(row[rule.column]))
    return redirect_target(rule.url or "")


def winning_row(request: Request, located: Located | None, locator: Locator) -> Located | None:
    """Find the redirect row that handles the request in place of the `located` page, if there is one.

    A page wins at its own URL, also with parameters that it ignores, unless the row names one of those.
    """
    if not locator.router.redirects:
        return None
    page_parameters: set[str] | None = None
    if located and located.page.exists and located.is_at_own_path(request) and not located.page.gone:
        page_parameters = {parameter_name(pair) for pair in query_pairs(located.page.path.partition("?")[2])}
        if page_parameters.issuperset(request.parameters):
            return None

    def wins(redirect_row: Located) -> bool:
        page = redirect_row.page
        if page_parameters is not None and page_parameters.issuperset(_naming_parameters(redirect_row)):
            return False
        return bool(page.gone or target_of(page.route, page.row, page.locale))

    return locator.locate_redirect(request, wins, with_query_only=page_parameters is not None)


def respelled_row(request: Request, respelled: Request, locator: Locator) -> Located | None:
    """Find the redirect row for another spelling of the request, unless it leads to the request's own spelling."""
    redirect_row = winning_row(respelled, None, locator)
    if not redirect_row:
        return None
    target = _url_on_site(
        target_of(redirect_row.page.route, redirect_row.page.row, redirect_row.page.locale) or "", locator
    )
    if target and request.is_exactly(re.sub(r"^[a-z:]*//[^/]*|#.*", "", target)):
        return None
    return redirect_row


def first_step(url: str, request: Request, redirect_row: Located, origin: str, reasons: list[str]) -> Decision:
    """Decide a request by its redirect row: a redirect to the row's own target, or 410 if it is gone or has none.

    The explanation is added to `reasons`, and not to the decision.
    """
    match, page = redirect_row
    route = page.route
    rule = route.rule.redirect_to
    reasons.append(f'route "{route.name}" matches {match.pattern.template.text}, an old address')
    decision = Decision(url, 410, route.name, locale=page.locale.code or None, row=page.row_copy())
    gone = page.gone
    if gone:
        reasons.append(gone.explanation)
        return decision
    target = target_of(route, page.row, page.locale, origin)
    if not (rule and target):
        reasons.append("it has no target")
        return decision
    if target.startswith("/") and not route.target:
        target = (match.pattern.origin or origin) + target
    target = with_query(target, _carried_query(request, redirect_row, target))
    reasons.append(f"redirect_to: {target}")
    return replace(decision, status=rule.status, redirect=target)


def _carried_query(request: Request, redirect_row: Located, target: str) -> str:
    """Keep the request's parameters that neither name the redirect row nor are in its target already."""
    target_query = target.partition("#")[0].partition("?")[2]
    in_target = query_pairs(target_query)
    pairs = query_without(request, _naming_parameters(redirect_row)).split("&")
    return "&".join(pair for pair in pairs if pair and query_pair(pair) not in in_target)


def follow(first: Decision, locator: Locator, step: Callable[[str], Decision]) -> Decision:
    """Make a row's redirect lead straight to the end of its chain. `step` decides one URL without following it.

    A chain that loops or is too long gives 404. One that ends at a missing or gone page gives that page's status.
    """
    status = first.status
    target = first.redirect or ""
    row_count = 1
    visited = set()
    while True:
        url = _url_on_site(target, locator)
        if not url:
            break
        url, mark, fragment = url.partition("#")
        if url in visited or row_count > MAX_REDIRECTS:
            problem = "loops" if url in visited else f"takes more than {MAX_REDIRECTS} steps"
            return _dead_end(first, 404, "loop", f"the redirect chain {problem}")
        visited.add(url)
        try:
            decision = step(url)
        except BadRequestError:
            break
        if decision.status == 410 or (decision.status == 404 and decision.matched):
            reason = f"the redirect chain ends at {url}: {decision.status}"
            return _dead_end(replace(first, _steps=row_count), decision.status, "dead", reason)
        if not decision.redirect:
            if decision.status == 200:
                target = url + mark + fragment
            break
        target = decision.redirect if "#" in decision.redirect else decision.redirect + mark + fragment
        if locator.rules.routes[decision.route or ""].rule.redirect_to:
            row_count += 1
            # A crawler would keep a permanent redirect after the temporary step had been taken back.
            if decision.status in _TEMPORARY and status not in _TEMPORARY:
                status = decision.status
    if row_count > MAX_REDIRECTS:
        return _dead_end(first, 404, "loop", f"the redirect chain takes more than {MAX_REDIRECTS} steps")
    if target == first.redirect:
        return first
    reasons = (*first.reasons, f"its chain ends at {target}")
    return replace(first, status=status, redirect=target, reasons=reasons, _steps=row_count)


def _dead_end(first: Decision, status: int, kind: str, reason: str) -> Decision:
    return replace(first, status=status, redirect=None, reasons=(*first.reasons, reason), _dead_end=kind)


def _url_on_site(url: str, locator: Locator) -> str | None:
    """Put `url` on the origin that the rules give its host. Return None where that is not one of the site's."""
    if url.startswith("/") and not url.startswith("//"):
        return url
    rest = url.partition("//")[2]
    for origin in filter(None, (locator.origin, *locator.router.origins)):
        host = origin.partition("//")[2]
        path = rest[len(host) :]
        if rest.startswith(host) and path[:1] in ("", "/", "?", "#"):
            return origin + (path if path.startswith("/") else "/" + path)
    return None


def _naming_parameters(redirect_row: Located) -> set[str]:
    """Collect the query parameters that are part of a redirect row's old URL."""
    template = redirect_row.match.pattern.template
    return own_parameters(redirect_row.page) if template.is_stored else {name for name, _ in template.query}
