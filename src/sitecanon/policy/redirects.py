"""Redirect routes: the row that names an old address, its target, and the chain that follows."""

import re
from collections.abc import Callable
from dataclasses import replace
from urllib.parse import unquote

from sitecanon.policy.decision import Decision
from sitecanon.policy.locator import Located, Locator
from sitecanon.policy.page import page_of
from sitecanon.policy.parameters import own_parameters, query_without, with_query
from sitecanon.policy.request import BadRequestError, Request
from sitecanon.rules.model import Route
from sitecanon.rules.schema.locales import Locale
from sitecanon.urls.cells import Row, cell
from sitecanon.urls.stored import query_pair, query_pairs, redirect_target

MAX_REDIRECTS = 10
_TEMPORARY = (302, 307)


def target_of(route: Route, row: Row, locale: Locale, site_origin: str = "") -> str | None:
    """Where a row leads in one step, or None where it has no usable target. A path is on the request's host."""
    rule, target = route.rule.redirect_to, route.target
    if not target:
        return redirect_target(cell(row[rule.column]) if rule.column else rule.url or "") if rule else None
    served = locale if locale.code in target.templates else target.locales[0]
    page = page_of(target, {**dict.fromkeys(route.wants), **row}, served)
    return page.url(site_origin) if page else None


def winning_row(request: Request, found: Located | None, locator: Locator) -> Located | None:
    """The redirect row that answers the request in place of what was `found`.

    A page wins at its own URL, also with parameters that it ignores, unless the row names one of those.
    """
    if not locator.router.redirects:
        return None
    own: set[str] | None = None
    if found and found.page.exists and found.is_at_own_path(request) and not found.page.gone:
        own = {_name(pair) for pair in query_pairs(found.page.path.partition("?")[2])}
        if own.issuperset(request.parameters):
            return None

    def wins(old: Located) -> bool:
        page = old.page
        if own is not None and own.issuperset(_naming_parameters(old)):
            return False
        return bool(page.gone or target_of(page.route, page.row, page.locale))

    return locator.locate_redirect(request, wins, with_query_only=own is not None)


def respelled_row(request: Request, respelled: Request, locator: Locator) -> Located | None:
    """Find the redirect row for another spelling of the request, unless it leads to the request's own spelling."""
    old = winning_row(respelled, None, locator)
    if not old:
        return None
    target = _on_site(target_of(old.page.route, old.page.row, old.page.locale) or "", locator)
    if target and request.is_exactly(re.sub(r"^[a-z:]*//[^/]*|#.*", "", target)):
        return None
    return old


def first_step(url: str, request: Request, old: Located, origin: str, reasons: list[str]) -> Decision:
    page, pattern = old.page, old.match.pattern
    route, rule = page.route, page.route.rule.redirect_to
    reasons.append(f'route "{route.name}" matches {pattern.template.text}, an old address')
    decision = Decision(url, 410, route.name, locale=page.locale.code or None, row=page.row_copy())
    if (gone := page.gone) or not rule or not (target := target_of(route, page.row, page.locale, origin)):
        reasons.append(gone.explanation if gone else "it has no target")
        return decision
    if target.startswith("/") and not route.target:
        target = (pattern.origin or origin) + target
    present = query_pairs(target.partition("#")[0].partition("?")[2])
    pairs = query_without(request, _naming_parameters(old)).split("&")
    target = with_query(target, "&".join(pair for pair in pairs if pair and query_pair(pair) not in present))
    reasons.append(f"redirect_to: {target}")
    return replace(decision, status=rule.status, redirect=target)


def follow(first: Decision, locator: Locator, step: Callable[[str], Decision]) -> Decision:
    """Make a row's redirect lead straight to the end of its chain. `step` decides one URL without following it."""
    status, target, rows, trail = first.status, first.redirect or "", 1, set()
    while address := _on_site(target, locator):
        address, mark, fragment = address.partition("#")
        if address in trail or rows > MAX_REDIRECTS:
            why = "loops" if address in trail else f"takes more than {MAX_REDIRECTS} steps"
            return _dead_end(first, 404, "loop", f"the redirect chain {why}")
        trail.add(address)
        try:
            answer = step(address)
        except BadRequestError:
            break
        if answer.status == 410 or (answer.status == 404 and answer.matched):
            reason = f"the redirect chain ends at {address}: {answer.status}"
            return _dead_end(replace(first, _steps=rows), answer.status, "dead", reason)
        if not answer.redirect:
            target = address + mark + fragment if answer.status == 200 else target
            break
        target = answer.redirect if "#" in answer.redirect else answer.redirect + mark + fragment
        if locator.rules.routes[answer.route or ""].rule.redirect_to:
            rows += 1
            # A crawler would keep a permanent redirect after the temporary step had been taken back.
            status = answer.status if answer.status in _TEMPORARY and status not in _TEMPORARY else status
    if rows > MAX_REDIRECTS:
        return _dead_end(first, 404, "loop", f"the redirect chain takes more than {MAX_REDIRECTS} steps")
    if target == first.redirect:
        return first
    reasons = (*first.reasons, f"its chain ends at {target}")
    return replace(first, status=status, redirect=target, reasons=reasons, _steps=rows)


def _dead_end(first: Decision, status: int, kind: str, reason: str) -> Decision:
    return replace(first, status=status, redirect=None, reasons=(*first.reasons, reason), _dead_end=kind)


def _on_site(url: str, locator: Locator) -> str | None:
    """`url` on the origin that the rules give its host, or None where that is not one of the site's."""
    if url.startswith("/") and not url.startswith("//"):
        return url
    rest = url.partition("//")[2]
    for origin in filter(None, (locator.origin, *locator.router.origins)):
        host = origin.partition("//")[2]
        if rest.startswith(host) and (path := rest[len(host) :])[:1] in ("", "/", "?", "#"):
            return origin + (path if path.startswith("/") else "/" + path)
    return None


def _naming_parameters(old: Located) -> set[str]:
    template = old.match.pattern.template
    return own_parameters(old.page) if template.is_stored else {name for name, _ in template.query}


def _name(pair: str) -> str:
    return unquote(pair.partition("=")[0])
