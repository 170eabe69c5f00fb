"""Warnings about a rule file that is valid, but probably does not say what its author meant."""

import re
from collections.abc import Iterator

from sitecanon.rules.model import Route, Rules
from sitecanon.rules.schema.document import Document
from sitecanon.rules.schema.locales import Locale, LocaleRule
from sitecanon.urls.columns import Slug
from sitecanon.urls.origin import path_of
from sitecanon.urls.stored import redirect_target


def doubts(document: Document, rules: Rules) -> Iterator[str]:
    yield from _origins(rules)
    yield from _locales(rules)
    yield from _published_files(rules)
    for route in rules.routes.values():
        if unused := document.routes[route.name].unused_keys:
            yield f"routes.{route.name}: a redirect route has no pages, so it ignores {', '.join(unused)}. Remove that."
        yield from _patterns(route)
        yield from _later_pages(route, rules)
        yield from _stored_paths(route, rules)


def _origins(rules: Rules) -> Iterator[str]:
    site = rules.site
    path = path_of(site.origin) if isinstance(site.origin, str) and site.literal_origin else ""
    if path and path.strip("/") != site.base_path.strip("/"):
        yield (
            f'site.origin: its path, {path}, is cut off. If the site lives in that folder, set base_path = "{path}/"'
            " under [site], or pass --base-path."
        )
    for entry in rules.languages.list:
        if isinstance(entry, LocaleRule) and (path := path_of(entry.origin or "")):
            yield f"locales.list: the path {path} is cut off the origin of {entry.code}. Use `prefix` for it."


def _locales(rules: Rules) -> Iterator[str]:
    if rules.site.literal_origin and all(locale.origin for locale in rules.locales):
        yield (
            f"site.origin: no locale is on {rules.site.literal_origin}, so a bare path or an unknown host finds no"
            " localized page. Leave `origin` out of the locale that belongs there."
        )
    for locale in rules.locales:
        if locale.extra_codes and not locale.alternates:
            yield f"locales.list: {locale.code} has alternates = false, so its extra_codes are not used. Remove them."
    if isinstance(default := rules.x_default, Locale) and not default.alternates:
        yield f"locales.x_default: {default.code} has alternates = false, so no set has an x-default. Name another."


def _published_files(rules: Rules) -> Iterator[str]:
    if rules.robots and rules.base_path:
        yield (
            f"robots: crawlers read robots.txt only at the root of a host, and the site lives under {rules.base_path}/."
            " Make sure that the host serves this file as /robots.txt, or add its lines to the one that it does serve."
        )


def _patterns(route: Route) -> Iterator[str]:
    templates = (template for templates in route.templates.values() for template in templates)
    for column in (column for template in templates for hole in template.placeholders for column in hole.columns):
        if isinstance(column.type, Slug) and (pattern := column.type.pattern) and pattern.has_nested_repeat:
            table = f"routes.{route.name}." if column.name in route.rule.columns else ""
            yield (
                f"{table}columns.{column.name}.pattern: {pattern.pattern} repeats a repeat, which can backtrack"
                " catastrophically. A value that exceeds the time limit does not match."
                " Make the separator required, as in [a-z0-9]+(-[a-z0-9]+)*."
            )


def _later_pages(route: Route, rules: Rules) -> Iterator[str]:
    pages, suffix, key = route.rule.pages, route.suffix, f"routes.{route.name}.pages"
    if not (pages and suffix):
        return
    text, first = pages.suffix or rules.site.page_suffix, route.shared[0]
    is_file = re.compile(r"\.[A-Za-z]\w{1,4}\Z").search
    if suffix.before and (text[0] in "-_.," or (is_file(text) and is_file(first.text))):
        yield (
            f'{key}: the suffix "{text}" starts a new segment, as in {first.text.rstrip("/")}/{text.lstrip("/")}.'
            ' To change the last segment instead, set pages.path, such as "/{slug}-{n}.html".'
        )
    if first.later and route.localized:
        yield f"{key}.path: it is the same in every locale, though `localized` gives some their own paths. Check that."
    if first.later and first.placeholders and not first.later.placeholders:
        yield f"{key}.path: it names no column, so all rows share their later pages. Add the columns of {first.text}."


def _stored_paths(route: Route, rules: Rules) -> Iterator[str]:
    rule, key = route.rule, f"routes.{route.name}"
    origins = [locale.origin for locale in route.locales if locale.code in route.templates]
    if route.shared[0].is_stored and not (rule.locale or rule.redirect_to) and len(set(origins)) < len(origins):
        yield (
            f"{key}: a stored path gets no locale prefix, so only the first locale of a host has these pages."
            " Name the column that holds each row's locale in `locale`, or set localized = false."
        )
    target = redirect_target(rule.redirect_to.url or "") if rule.redirect_to else None
    if target and target.startswith("/") and not f"{target.partition('?')[0]}/".startswith(f"{rules.base_path}/"):
        yield (
            f"{key}.redirect_to.url: {target} starts at the host's root, outside base_path."
            f" For a page of this site, write {rules.base_path}{target}."
        )
