"""A draft as the text of a rule file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sitecanon.starter.files import rule_text
from sitecanon.starter.inference.learning import RuleDraft
from sitecanon.starter.inference.locales import SiteLocale
from sitecanon.starter.inference.routes import DraftRoute
from sitecanon.starter.inference.sitemap import PresentSitemap
from sitecanon.urls.hreflang import code_fault


@dataclass(frozen=True)
class DocumentWriter:
    sitemap: PresentSitemap
    origin: str
    """The site's public address, with its base path."""

    def write(self, draft: RuleDraft, url: str | None) -> str:
        """Write the rule file for the database at `url`. With None, the URL comes from the environment."""
        active = [route for route in draft.routes if not route.doubt]
        return rule_text(
            "sitemap.toml.jinja",
            self.origin,
            url=url,
            draft=draft,
            has_trailing_slash=self.sitemap.has_trailing_slash,
            page_suffix=self.sitemap.page_suffix,
            locales=self.sitemap.locales,
            locale_entries=[self._locale_entry(locale, active) for locale in self.sitemap.locales.all],
        )

    def _locale_entry(self, locale: SiteLocale, routes: Sequence[DraftRoute]) -> str | Mapping[str, object]:
        """Write a locale with the keys in which it departs from the defaults, or else as its code."""
        keys: dict[str, object] = {}
        has_own_origin = locale.origin != self.sitemap.origin
        is_default = locale == self.sitemap.locales.all[0]
        if has_own_origin:
            keys["origin"] = locale.origin
        if locale.prefix != ("" if has_own_origin else locale.code) and (locale.prefix or not is_default):
            keys["prefix"] = locale.prefix
        extra_codes = [code for code in locale.extra_codes if not code_fault(code)]
        if extra_codes:
            keys["extra_codes"] = extra_codes
        if code_fault(locale.code):
            keys["alternates"] = False
        values = [route.locale_values[locale.code] for route in routes if locale.code in route.locale_values]
        if values:
            keys["value"] = values[0]
        if any(route.locales and locale.code not in route.locales for route in routes):
            keys["routes"] = [route.name for route in routes if locale.code in route.locales]
        return {"code": locale.code, **keys} if keys else locale.code
