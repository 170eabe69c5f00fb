"""A page's hreflang set."""

from collections import Counter
from dataclasses import replace

from sitecanon.policy.locator import Locator
from sitecanon.policy.page import Page, page_of
from sitecanon.policy.parameters import with_query
from sitecanon.rules.model import Route
from sitecanon.rules.schema.locales import NO_LOCALE, Locale
from sitecanon.urls.cells import CellError
from sitecanon.urls.hreflang import X_DEFAULT, language_of


def alternates_of(page: Page, locator: Locator, query: str) -> dict[str, str]:
    """Find a page's alternates, as a map from hreflang code to URL. `query` is added to each version's URL."""
    if not page.locale.alternates:
        return {}
    members = _members(page, locator)
    includes_page = any(member.locale is page.locale and member.path == page.path for member in members)
    if len(members) < 2 or not includes_page:
        return {}
    origin = locator.origin or ""
    urls = {member.locale.code: with_query(member.url(origin), query) for member in members}
    urls |= {code: urls[member.locale.code] for member in members for code in member.locale.extra_codes}
    default = _x_default_url(locator.rules.x_default, urls, origin)
    if default:
        urls[X_DEFAULT] = default
    return _with_short_codes(urls) if locator.rules.languages.short_codes else urls


def chooser_url(route: Route, origin: str) -> str | None:
    """Give the URL of the language chooser, or None where it may not stand in an hreflang set."""
    page = page_of(route, {}, NO_LOCALE)
    return origin + page.path if origin and page and page.is_own_canonical(origin) else None


def _members(page: Page, locator: Locator) -> list[Page]:
    """Choose the best version of the page in each locale.

    A locale's rows are ranked by their first pages, so a list's pages agree on the order.
    """
    by_code: dict[str, Page] = {}
    for first in locator.versions(page):
        version = first if page.number == 1 else replace(first, number=page.number)
        if version.locale.alternates and version.locale.code not in by_code and _is_member(version, page, locator):
            by_code[version.locale.code] = version
    return list(by_code.values())


def _with_short_codes(urls: dict[str, str]) -> dict[str, str]:
    """Shorten each code that is the only one of its language."""
    counts = Counter(map(language_of, urls))
    return {language_of(code) if counts[language_of(code)] == 1 else code: url for code, url in urls.items()}


def _x_default_url(target: Locale | Route | None, urls: dict[str, str], origin: str) -> str | None:
    if isinstance(target, Route):
        return chooser_url(target, origin)
    return urls.get(target.code) if target else None


def _is_member(version: Page, page: Page, locator: Locator) -> bool:
    """Tell whether a version may stand in the page's hreflang set."""
    origin = version.locale.origin or locator.origin
    if not origin:
        return False
    try:
        return version.is_own_canonical(origin) and (version.is_same(page) or locator.owns(version))
    except CellError:  # It is a 500 for that row alone.
        return False
