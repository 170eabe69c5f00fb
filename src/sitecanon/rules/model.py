"""The rules as the engine uses them: names resolved, templates parsed, nothing left to go wrong."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from zoneinfo import ZoneInfo

from sitecanon.errors import RuleError
from sitecanon.rules.schema.document import BuildRule, OriginFromSource, SitemapRule, SiteRule
from sitecanon.rules.schema.locales import NO_LOCALE, Locale, LocalesRule, locale_value
from sitecanon.rules.schema.publish import Notify, Publish
from sitecanon.rules.schema.robots import RobotsRule
from sitecanon.rules.schema.routes import RouteRule
from sitecanon.rules.schema.sources import DatabaseRule, Source
from sitecanon.scratch import Scratch
from sitecanon.urls.cells import Row
from sitecanon.urls.columns import Column
from sitecanon.urls.origin import host_of
from sitecanon.urls.template import PageSuffix, Template
from sitecanon.urls.times import Calendar


@dataclass(frozen=True, eq=False)
class Route:
    """One kind of page, or of redirect, compiled from its table under `[routes]`."""

    name: str
    rule: RouteRule
    section: str
    locales: tuple[Locale, ...]
    """Every locale of the site, the default first; or only NO_LOCALE."""
    shared: tuple[Template, ...]
    """The templates of `paths`, with no locale's prefix."""
    localized: Mapping[str, tuple[Template, ...]]
    """The paths of each locale that has its own, by code, with no prefix."""
    templates: Mapping[str, tuple[Template, ...]]
    """For each locale that serves the route, by code: its own paths, with the base path and its prefix."""
    rows: tuple[Row, ...] | None
    """The literal rows, or the one empty row of a fixed page. None with a source, or where any value matches."""
    order: str
    lists: tuple[str, ...]
    calendar: Calendar
    group: Column | None
    suffix: PageSuffix | None
    exact_slash: bool
    keep_query: tuple[str, ...]
    needs: Mapping[str, str]
    """The columns that the route reads, each with the key that asks for it."""
    flags: frozenset[str]
    """The columns of `needs` that are read only as flags."""
    indexed_only: bool
    """Whether its source is a database with `scan = false`."""
    target: "Route | None" = None
    """The route that `redirect_to.route` names."""
    wants: tuple[str, ...] = ()
    """The columns that are read only where the source has them: those of the target's fallback paths."""

    @property
    def source(self) -> str | None:
        return self.rule.source

    @property
    def all_templates(self) -> list[Template]:
        """The templates of every locale in one list."""
        return [template for templates in self.templates.values() for template in templates]

    @property
    def matches_anything(self) -> bool:
        """Whether the route has no rows, so that any value fits its placeholders."""
        return self.rows is None and not self.source

    @cached_property
    def always_noindex(self) -> bool:
        return bool({"noindex", "none"} & set((self.rule.robots or "").split(",")))

    @cached_property
    def listable(self) -> bool:
        """Whether the route's pages may be in the sitemap."""
        return self.rule.sitemap and not (self.always_noindex or self.matches_anything or self.rule.redirect_to)

    @property
    def lists_later_pages(self) -> bool:
        pages = self.rule.pages
        return bool(pages and pages.index and pages.sitemap and (pages.size or (pages.max or 1) > 1))

    @property
    def has_query_urls(self) -> bool:
        """Whether a page's own URL may have a query."""
        if self.suffix and self.suffix.in_query:
            return True
        return any(
            template.query or template.is_stored or (template.later and template.later.query)
            for templates in self.templates.values()
            for template in templates
        )

    @cached_property
    def named_parameters(self) -> frozenset[str]:
        """The parameters to which a key of `indexable_query` with `*` does not apply: they have a rule of their own."""
        templates = self.all_templates
        templates += [template.later for template in templates if template.later]
        names = {name for template in templates for name, _ in template.query}
        if self.suffix and not self.suffix.whole and self.has_query_urls:
            names.add(self.suffix.parameter)
        return frozenset({*names, *(key for key in self.rule.indexable_query if "*" not in key)})

    @cached_property
    def locales_by_value(self) -> Mapping[str, tuple[Locale, ...]]:
        """The locales that read a row, by the normalised value of its locale column.

        An empty value stands for the default locale's. A code that is no locale's value names its own locale alone.
        """
        by_code = {locale_value(locale.code): (locale,) for locale in self.locales}
        by_value = {locale.value: self._readers(locale.value) for locale in self.locales}
        return {"": by_value[self.locales[0].value], **by_code, **by_value}

    def locales_of(self, text: str) -> tuple[Locale, ...]:
        """Find the locales that read a row with this value in its locale column. Some may not serve the route."""
        return self.locales_by_value.get(locale_value(text), ())

    def locale_of(self, text: str) -> Locale | None:
        """Find the one locale that a code or a value names in a link.

        Of several, it is the one with that code, or else the first that serves the route.
        """
        locales = self.locales_of(text)
        if len(locales) > 1:
            named = [locale for locale in locales if locale_value(locale.code) == locale_value(text)]
            served = [locale for locale in locales if locale.code in self.templates]
            locales = (*named, *served, *locales)
        return locales[0] if locales else None

    def _readers(self, value: str) -> tuple[Locale, ...]:
        """List the locales that have a value.

        A stored URL gets no prefix, and cannot be two pages. So of the locales that have only stored URLs, each origin
        keeps one: the first that is published.
        """
        sharing = [locale for locale in self.locales if locale.value == value]
        stored = [locale for locale in sharing if self._has_only_stored_urls(locale)]
        owners: dict[str, Locale] = {}
        for locale in sorted(stored, key=lambda locale: not locale.published):
            owners.setdefault(locale.origin, locale)
        return tuple(locale for locale in sharing if locale not in stored or locale is owners[locale.origin])

    def _has_only_stored_urls(self, locale: Locale) -> bool:
        """Tell whether a locale serves the route at stored URLs alone, with no `localized` paths of its own."""
        templates = self.templates.get(locale.code)
        if not templates or locale.code in self.localized:
            return False
        return all(template.is_stored for template in templates)


@dataclass(frozen=True, eq=False, kw_only=True)
class Settings:
    """What building and publishing need, with or without a rule file."""

    folder: Path
    """Where relative paths start."""
    sitemap: SitemapRule = field(default_factory=SitemapRule)
    build: BuildRule = field(default_factory=BuildRule)
    publish: Publish = field(default_factory=Publish)
    notify: Notify = field(default_factory=Notify)
    robots: RobotsRule | None = None
    base_path: str = ""
    """`site.base_path`, encoded, with a leading slash and no trailing one. Empty for a site at its host's root."""

    @property
    def is_closed(self) -> bool:
        return bool(self.robots and self.robots.closed)

    @property
    def scratch(self) -> Scratch:
        parent = self.folder / self.build.temp if self.build.temp else None
        return Scratch(self.build.memory, self.build.threads, parent)


@dataclass(frozen=True, eq=False, kw_only=True)
class Rules(Settings):
    """A whole rule file, compiled."""

    name: str
    """The rule file, as messages name it."""
    site: SiteRule
    database: DatabaseRule
    languages: LocalesRule
    sources: Mapping[str, Source]
    routes: Mapping[str, Route]
    locales: tuple[Locale, ...] = (NO_LOCALE,)
    x_default: Locale | Route | None = None
    warnings: tuple[str, ...] = ()
    """The linter's warnings about the rule file."""
    variables: frozenset[str] = frozenset()
    """The names of the variables that the rule file uses."""

    def origins(self, site_origin: str) -> tuple[str, ...]:
        """List every origin of the site, `site_origin` first. Raises RuleError if two share a host."""
        by_host: dict[str, str] = {}
        for origin in (site_origin, *(locale.origin for locale in self.locales if locale.origin)):
            other = by_host.setdefault(host_of(origin), origin)
            if other != origin:
                raise RuleError(f"locales.list: {other} and {origin} share a host. Use one of them for both.")
        return tuple(by_host.values())

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.site.timezone)

    @property
    def used_sources(self) -> list[str]:
        """The names of the sources that a route or another key reads."""
        routed = {route.source for route in self.routes.values()}
        return [name for name in self.sources if name in routed or self.needs(name)]

    def needs(self, source: str) -> dict[str, str]:
        """Map each column that `source` must have to a key that asks for it."""
        needs = {}
        origin = self.site.origin
        if isinstance(origin, OriginFromSource) and origin.source == source:
            needs = {path.partition(".")[0]: "site.origin.first_of" for path in origin.first_of}
        for route in self.routes.values():
            if route.source == source:
                needs = {**route.needs, **needs}
        order = self.sources[source].order
        if order:
            needs.setdefault(order, f"sources.{source}.order")
        return needs

    def wants(self, source: str) -> list[str]:
        """List the columns that are read only where `source` has them."""
        wanted = [] if self.sources[source].order else ["id"]
        for route in self.routes.values():
            if route.source == source:
                wanted += route.wants
        return [name for name in dict.fromkeys(wanted) if name not in self.needs(source)]
