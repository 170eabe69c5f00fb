"""The numbers by which the page table refers to routes, forms and series of files."""

from functools import cached_property

from sitecanon.policy.routing import UrlPattern
from sitecanon.rules.locales import Locale
from sitecanon.rules.model import Route, Rules
from sitecanon.urls.template import Template


class Layout:
    def __init__(self, rules: Rules, forms: list[UrlPattern]) -> None:
        """`forms` is empty for a list of finished URLs, where no request is ever matched."""
        self.rules = rules
        self.forms = forms
        self.routes = [route for route in rules.routes.values() if route.listable and route.templates]
        self.gzip = rules.sitemap.gzip or rules.sitemap.files.endswith(".gz")
        self.series = sorted({self._series(route, locale) for route in self.routes for locale in route.locales})

    @cached_property
    def _form_numbers(self) -> dict[tuple[Route, int], int]:
        own = ((n, form) for n, form in enumerate(self.forms) if not form.paged and not form.redirect_reason)
        return {(form.route, id(form.template)): number for number, form in own}

    def form_number(self, route: Route, template: Template) -> int:
        return self._form_numbers[route, id(template)] if self.forms else 0

    def series_number(self, route: Route, locale: Locale) -> int:
        return self.series.index(self._series(route, locale))

    def _series(self, route: Route, locale: Locale) -> str:
        pattern = self.rules.sitemap.files.removesuffix(".gz")
        return pattern.replace("{section}", route.section).replace("{locale}", locale.code.lower() or "all")

    def file_path(self, series: str, number: int, content: str) -> str:
        return series.replace("{n}", str(number)).replace("{hash}", content[:12]) + (".gz" if self.gzip else "")

    @property
    def signature(self) -> str:
        sitemap = self.rules.sitemap
        return f"{sitemap.max_urls} URLs, {sitemap.max_bytes} bytes"
