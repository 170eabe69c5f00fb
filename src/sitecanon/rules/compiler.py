"""From a valid document to rules: the checks that span tables."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

from sitecanon.errors import RuleError
from sitecanon.rules.lint import doubts
from sitecanon.rules.model import Route, Rules
from sitecanon.rules.route_compiler import RouteCompiler, require
from sitecanon.rules.schema.document import Document, OriginFromSource
from sitecanon.rules.schema.locales import NO_LOCALE, Locale, LocalesRule, read_locales
from sitecanon.rules.schema.publish import Publish
from sitecanon.rules.schema.sources import Source
from sitecanon.urls.hreflang import spell_code


def compile_rules(document: Document, name: str, folder: Path, objects: Collection[str] = ()) -> Rules:
    """`objects` names the sources that the caller passes, which the file need not declare."""
    sources = {**dict.fromkeys(objects, Source()), **document.sources}
    _check_sources(document, sources, objects)
    site, languages = document.site, document.locales or LocalesRule()
    locales: tuple[Locale, ...] = (NO_LOCALE,)
    if document.locales:
        locales = read_locales(languages, folder, site.case == "lower", site.literal_origin, site.deny_hosts)
    elif "{locale}" in document.sitemap.files:
        raise RuleError("sitemap.files: {locale} needs locales. Add a [locales] table, or take the variable out.")
    for locale in locales:
        for served_route in locale.routes or ():
            require("locales.list", "route", served_route, document.routes)
    by_code = {locale.code: locale for locale in locales}
    chooser = languages.x_default if spell_code(languages.x_default or "") not in by_code else None
    linked = {}
    for key, rule in document.routes.items():
        if rule.source:
            require(f"routes.{key}.source", "source", rule.source, sources)
        served = (NO_LOCALE,) if key == chooser or rule.localized is False else locales
        source = sources.get(rule.source or "", Source())
        linked[key] = RouteCompiler(document, key, rule.without_unused_keys(), source, served).compile()
    routes = {key: _with_target(route, linked) for key, route in linked.items()}
    x_default: Locale | Route | None = by_code.get(spell_code(languages.x_default)) if languages.x_default else None
    if chooser:
        require("locales.x_default", "locale or route", chooser, [*by_code, *routes])
        x_default = routes[chooser]
        if x_default.rows != ({},) or x_default.rule.redirect_to:
            raise RuleError(f'locales.x_default: route "{chooser}" is not one fixed page. Name one that is.')
    settings = ("site", "database", "sitemap", "robots", "build", "notify")
    rules = Rules(
        name=name,
        folder=folder,
        languages=languages,
        sources=sources,
        routes=routes,
        locales=locales,
        x_default=x_default,
        publish=_publish_settings(document),
        base_path=site.base,
        **{table: getattr(document, table) for table in settings},
    )
    rules.origins("" if site.literal_origin.startswith("//") else site.literal_origin)
    return replace(rules, warnings=tuple(dict.fromkeys(f"{name}: {doubt}" for doubt in doubts(document, rules))))


def _check_sources(document: Document, sources: Mapping[str, Source], objects: Collection[str]) -> None:
    if isinstance(origin := document.site.origin, OriginFromSource):
        require("site.origin.source", "source", origin.source, sources)
    used = {*document.sources, *(rule.source or "" for rule in document.routes.values()), getattr(origin, "source", "")}
    for key in objects:
        require("sources passed from Python", "source", key, used - {""})
    for key, source in sources.items():
        if source.in_database and not (key in objects or source.url or document.database.url):
            raise RuleError(f'sources.{key}.sql: there is no database to ask. Add [database] with url = "...".')


def _with_target(route: Route, routes: Mapping[str, Route]) -> Route:
    """Give a redirect route its target, and the columns that the target's paths are built from."""
    name, key = route.rule.redirect_to and route.rule.redirect_to.route, f"routes.{route.name}.redirect_to.route"
    if not name:
        return route
    require(key, "route", name, routes)
    target = routes[name]
    paths = target.templates.values()
    columns = [column for some in paths for t in some for hole in t.placeholders for column in hole.columns]
    wants = tuple(dict.fromkeys(name for column in columns for name in (column.name, column.prefer) if name))
    needs = dict.fromkeys((hole.columns[0].name for first, *_ in paths for hole in first.placeholders), key)
    if route.source:
        return replace(route, target=target, wants=wants, needs={**needs, **route.needs}, flags=route.flags - {*wants})
    present = {*route.needs, *(route.rule.values or ())}
    for templates in paths:
        if not any(all(present & {c.name for c in hole.columns} for hole in t.placeholders) for t in templates):
            raise RuleError(
                f'{key}: this route has no column "{min(needs.keys() - present)}", which {templates[0].text} needs.'
                " Add a source that has it."
            )
    return replace(route, target=target, wants=wants)


def _publish_settings(document: Document) -> Publish:
    """Give the `[publish]` table. Notifying compares two releases, so two are kept even under `keep = 1`."""
    if document.publish.keep > 1 or not document.notify.model_fields_set:
        return document.publish
    return document.publish.model_copy(update={"keep": 2})
