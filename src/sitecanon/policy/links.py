"""Links to pages, built by the templates that also match them."""

from sitecanon.errors import RuleError, suggest
from sitecanon.policy.page import page_of
from sitecanon.rules.model import Route
from sitecanon.rules.schema.locales import Locale
from sitecanon.urls.cells import Row, cell


def link_url(route: Route, values: Row, locale: str | None, number: int, site_origin: str | None) -> str:
    """Build the URL of the page that `values` name. A column that is left out counts as NULL."""
    row = {**dict.fromkeys(route.needs), **values}
    served = _link_locale(route, row, locale)
    if type(number) is not int or number < 1 or (number > 1 and not route.suffix):
        raise RuleError(f'route "{route.name}" has no page {number!r}. Pages start at 1, and later ones need `pages`.')
    page = page_of(route, row, served, number)
    if page and page.template.build(row, route.suffix, number):
        return page.url(site_origin)
    templates = [page.template.later or page.template] if page else route.templates[served.code]
    paths = " or ".join(template.text for template in templates)
    unknown = next((name for name in values if name not in route.needs), None)
    fix = f' It has no column "{unknown}". {suggest(unknown, route.needs)}' if unknown else " Give usable values."
    raise RuleError(f'route "{route.name}" cannot build {paths} from the values given.{fix}')


def _link_locale(route: Route, row: Row, code: str | None) -> Locale:
    """Find the locale that `code` names, or else the row's. Raises RuleError if the row has no page in it."""
    row_value = row[route.rule.locale] if route.rule.locale else None
    asked = cell(row_value if code is None else code)
    default = route.locales[0]
    locale = route.locale_of(asked) if default.code else default
    if locale is None or locale.code not in route.templates:
        raise RuleError(f'route "{route.name}" has no pages in locale "{asked}". {suggest(asked, route.templates)}')
    if row_value is not None and locale not in route.locales_of(cell(row_value)):
        raise RuleError(f'route "{route.name}": the row is in locale "{row_value}". Give the row of locale "{asked}".')
    return locale
