"""A page's hreflang set."""

from dataclasses import replace

from sitecanon.policy.locator import Locator
from sitecanon.policy.page import Page, page_of
from sitecanon.policy.parameters import with_query
from sitecanon.rules.model import Route
from sitecanon.rules.schema.locales import NO_LOCALE
from sitecanon.urls.cells import CellError
from sitecanon.urls.hreflang import X_DEFAULT


def alternates_of(page: Page, locator: Locator, query: str) -> dict[str, str]:
    """hreflang code to URL. A locale's rows are ranked by their first pages, so a list's pages agree on the order."""
    origin = locator.origin or ""
    winners: dict[str, Page] = {}
    for first in locator.versions(page) if page.locale.alternates else ():
        version = first if page.number == 1 else replace(first, number=page.number)
        if version.locale.alternates and version.locale.code not in winners and _is_member(version, page, locator):
            winners[version.locale.code] = version
    members = winners.values()
    if len(members) < 2 or not any(member.locale is page.locale and member.path == page.path for member in members):
        return {}
    urls = {member.locale.code: with_query(member.url(origin), query) for member in members}
    urls |= {code: urls[member.locale.code] for member in members for code in member.locale.extra_codes}
    target = locator.rules.x_default
    default = chooser_url(target, origin) if isinstance(target, Route) else target and urls.get(target.code)
    return urls | {X_DEFAULT: default} if default else urls


def chooser_url(route: Route, origin: str) -> str | None:
    page = page_of(route, {}, NO_LOCALE)
    return origin + page.path if origin and page and page.is_own_canonical(origin) else None


def _is_member(version: Page, page: Page, locator: Locator) -> bool:
    origin = version.locale.origin or locator.origin
    try:
        return bool(origin and version.is_own_canonical(origin) and (version.is_same(page) or locator.owns(version)))
    except CellError:  # It is a 500 for that row alone.
        return False
