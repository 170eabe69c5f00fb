"""From a valid document to rules: the checks that span tables."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

from sitecanon.errors import RuleError
from sitecanon.rules.lint import lint_rules
from sitecanon.rules.model import Route, Rules
from sitecanon.rules.route_compiler import RouteCompiler, require
from sitecanon.rules.schema.document import Document, OriginFromSource
from sitecanon.rules.schema.locales import NO_LOCALE, Locale, LocalesRule, read_locales
from sitecanon.rules.schema.publish import Publish
from sitecanon.rules.schema.sources import Source
from sitecanon.urls.hreflang import spell_code
from sitecanon.urls.template import Template


def compile_rules(document: Document, name: str, folder: Path, objects: Collection[str] = ()) -> Rules:
    """Compile a valid document into rules, with the linter's warnings.

    `objects` names the sources that the caller passes, which the file need not declare.
    """
    site = document.site
    languages = document.locales or LocalesRule()
    sources = {**dict.fromkeys(objects, Source()), **document.sources}
    _check_sources(document, sources, objects)
    locales = _compile_locales(document, folder)
    chooser = _chooser_name(languages, locales)
    routes = _compile_routes(document, sources, locales, chooser)
    x_default = _x_default(languages, locales, routes, chooser)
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
        site=site,
        database=document.database,
        sitemap=document.sitemap,
        robots=document.robots,
        build=document.build,
        notify=document.notify,
    )
    # This raises if two origins share a host.
    rules.origins("" if site.literal_origin.startswith("//") else site.literal_origin)
    warnings = dict.fromkeys(f"{name}: {warning}" for warning in lint_rules(document, rules))
    return replace(rules, warnings=tuple(warnings))


def _check_sources(document: Document, sources: Mapping[str, Source], objects: Collection[str]) -> None:
    """Raise RuleError for an unknown origin source, a passed object that no rule names, or SQL with no database."""
    origin = document.site.origin
    if isinstance(origin, OriginFromSource):
        require("site.origin.source", "source", origin.source, sources)
    used = {*document.sources, *(rule.source or "" for rule in document.routes.values()), getattr(origin, "source", "")}
    for key in objects:
        require("sources passed from Python", "source", key, used - {""})
    for key, source in sources.items():
        if source.in_database and not (key in objects or source.url or document.database.url):
            fix = 'Add [database] with url = "...", or set the variable that it names.'
            raise RuleError(f"sources.{key}.sql: there is no database to ask. {fix}")


def _compile_locales(document: Document, folder: Path) -> tuple[Locale, ...]:
    """Compile the site's locales, and check the routes that they name. Without `[locales]`, give only NO_LOCALE."""
    if not document.locales:
        if "{locale}" in document.sitemap.files:
            raise RuleError("sitemap.files: {locale} needs locales. Add a [locales] table, or take the variable out.")
        return (NO_LOCALE,)
    site = document.site
    locales = read_locales(document.locales, folder, site.case == "lower", site.literal_origin, site.deny_hosts)
    for locale in locales:
        for served_route in locale.routes or ():
            require("locales.list", "route", served_route, document.routes)
    return locales


def _chooser_name(languages: LocalesRule, locales: tuple[Locale, ...]) -> str | None:
    """Name the route of the language chooser, which `x_default` is taken for unless it is a locale's code."""
    code = spell_code(languages.x_default or "")
    return None if any(locale.code == code for locale in locales) else languages.x_default


def _compile_routes(
    document: Document, sources: Mapping[str, Source], locales: tuple[Locale, ...], chooser: str | None
) -> dict[str, Route]:
    """Compile every route, and give each redirect route its target. The `chooser` route is outside all locales."""
    compiled = {}
    for name, rule in document.routes.items():
        if rule.source:
            require(f"routes.{name}.source", "source", rule.source, sources)
        route_locales = (NO_LOCALE,) if name == chooser or rule.localized is False else locales
        source = sources.get(rule.source or "", Source())
        compiled[name] = RouteCompiler(document, name, rule.without_unused_keys(), source, route_locales).compile()
    return {name: _with_target(route, compiled) for name, route in compiled.items()}


def _x_default(
    languages: LocalesRule, locales: tuple[Locale, ...], routes: Mapping[str, Route], chooser: str | None
) -> Locale | Route | None:
    """Find the locale, or the language chooser's route, that `x-default` points at."""
    by_code = {locale.code: locale for locale in locales}
    if not chooser:
        return by_code.get(spell_code(languages.x_default)) if languages.x_default else None
    require("locales.x_default", "locale or route", chooser, [*by_code, *routes])
    route = routes[chooser]
    if route.rows != ({},) or route.rule.redirect_to:
        raise RuleError(f'locales.x_default: route "{chooser}" is not one fixed page. Name one that is.')
    return route


def _with_target(route: Route, routes: Mapping[str, Route]) -> Route:
    """Give a redirect route its target, and the columns that the target's paths are built from."""
    redirect_to = route.rule.redirect_to
    if not (redirect_to and redirect_to.route):
        return route
    key = f"routes.{route.name}.redirect_to.route"
    require(key, "route", redirect_to.route, routes)
    target = routes[redirect_to.route]
    columns = [column for template in target.all_templates for column in template.columns]
    wants = tuple(dict.fromkeys(name for column in columns for name in (column.name, column.prefer) if name))
    first_templates = [templates[0] for templates in target.templates.values()]
    needs = {placeholder.columns[0].name: key for first in first_templates for placeholder in first.placeholders}
    if route.source:
        return replace(route, target=target, wants=wants, needs={**needs, **route.needs}, flags=route.flags - {*wants})
    present = {*route.needs, *(route.rule.values or ())}
    for templates in target.templates.values():
        if not any(_can_build(template, present) for template in templates):
            raise RuleError(
                f'{key}: this route has no column "{min(needs.keys() - present)}", which {templates[0].text} needs.'
                " Add a source that has it."
            )
    return replace(route, target=target, wants=wants)


def _can_build(template: Template, column_names: Collection[str]) -> bool:
    """Tell whether each placeholder of the template has one of its columns among `column_names`."""
    return all(
        any(column.name in column_names for column in placeholder.columns) for placeholder in template.placeholders
    )


def _publish_settings(document: Document) -> Publish:
    """Give the `[publish]` table. Notifying compares two releases, so two are kept even under `keep = 1`."""
    if document.publish.keep > 1 or not document.notify.model_fields_set:
        return document.publish
    return document.publish.model_copy(update={"keep": 2})
