"""Warnings about a rule file that is valid, but probably does not say what its author meant."""

import re
from collections.abc import Iterator

from sitecanon.rules.model import Route, Rules
from sitecanon.rules.schema.document import Document
from sitecanon.rules.schema.locales import Locale, LocaleRule
from sitecanon.urls.columns import Slug
from sitecanon.urls.origin import path_of
from sitecanon.urls.stored import redirect_target

_FILE_EXTENSION = re.compile(r"\.[A-Za-z]\w{1,4}\Z")


def lint_rules(document: Document, rules: Rules) -> Iterator[str]:
    """Yield a warning for each setting that is probably a mistake."""
    yield from _origin_warnings(rules)
    yield from _locale_warnings(rules)
    yield from _robots_warnings(rules)
    for route in rules.routes.values():
        unused = document.routes[route.name].unused_keys
        if unused:
            yield f"routes.{route.name}: a redirect route has no pages, so it ignores {', '.join(unused)}. Remove that."
        yield from _pattern_warnings(route)
        yield from _pagination_warnings(route, rules)
        yield from _stored_path_warnings(route, rules)


def _origin_warnings(rules: Rules) -> Iterator[str]:
    """Warn of each origin that is written with a path, which is cut off."""
    site = rules.site
    path = path_of(site.origin) if isinstance(site.origin, str) and site.literal_origin else ""
    if path and path.strip("/") != site.base_path.strip("/"):
        yield (
            f'site.origin: its path, {path}, is cut off. If the site lives in that folder, set base_path = "{path}/"'
            " under [site], or pass --base-path."
        )
    for entry in rules.languages.list:
        if not isinstance(entry, LocaleRule):
            continue
        path = path_of(entry.origin or "")
        if path:
            yield f"locales.list: the path {path} is cut off the origin of {entry.code}. Use `prefix` for it."


def _locale_warnings(rules: Rules) -> Iterator[str]:
    """Warn of a site origin that no locale is on, and of settings that `alternates = false` cancels."""
    if rules.site.literal_origin and all(locale.origin for locale in rules.locales):
        yield (
            f"site.origin: no locale is on {rules.site.literal_origin}, so a bare path or an unknown host finds no"
            " localized page. Leave `origin` out of the locale that belongs there."
        )
    for locale in rules.locales:
        if locale.extra_codes and not locale.alternates:
            yield f"locales.list: {locale.code} has alternates = false, so its extra_codes are not used. Remove them."
    default = rules.x_default
    if isinstance(default, Locale) and not default.alternates:
        yield f"locales.x_default: {default.code} has alternates = false, so no set has an x-default. Name another."


def _robots_warnings(rules: Rules) -> Iterator[str]:
    if rules.robots and rules.base_path:
        yield (
            f"robots: crawlers read robots.txt only at the root of a host, and the site lives under {rules.base_path}/."
            " Make sure that the host serves this file as /robots.txt, or add its lines to the one that it does serve."
        )


def _pattern_warnings(route: Route) -> Iterator[str]:
    """Warn of each column whose `pattern` can backtrack catastrophically."""
    columns = [column for template in route.all_templates for column in template.columns]
    for column in columns:
        pattern = column.type.pattern if isinstance(column.type, Slug) else None
        if pattern and pattern.has_nested_repeat:
            table = f"routes.{route.name}." if column.name in route.rule.columns else ""
            yield (
                f"{table}columns.{column.name}.pattern: {pattern.pattern} repeats a repeat, which can backtrack"
                " catastrophically. A value that exceeds the time limit does not match."
                " Make the separator required, as in [a-z0-9]+(-[a-z0-9]+)*."
            )


def _pagination_warnings(route: Route, rules: Rules) -> Iterator[str]:
    """Warn of a page suffix or a `pages.path` that probably gives later pages the wrong URLs."""
    pages = route.rule.pages
    if not (pages and route.suffix):
        return
    key = f"routes.{route.name}.pages"
    text = pages.suffix or rules.site.page_suffix
    first = route.shared[0]
    are_both_files = _FILE_EXTENSION.search(text) and _FILE_EXTENSION.search(first.text)
    if route.suffix.before and (text[0] in "-_.," or are_both_files):
        yield (
            f'{key}: the suffix "{text}" starts a new segment, as in {first.text.rstrip("/")}/{text.lstrip("/")}.'
            ' To change the last segment instead, set pages.path, such as "/{slug}-{n}.html".'
        )
    if first.later and route.localized:
        yield f"{key}.path: it is the same in every locale, though `localized` gives some their own paths. Check that."
    if first.later and first.placeholders and not first.later.placeholders:
        yield f"{key}.path: it names no column, so all rows share their later pages. Add the columns of {first.text}."


def _stored_path_warnings(route: Route, rules: Rules) -> Iterator[str]:
    """Warn of stored paths that locales of one host would share, and of a redirect target outside the base path."""
    rule = route.rule
    key = f"routes.{route.name}"
    origins = [locale.origin for locale in route.locales if locale.code in route.templates]
    locales_share_a_host = len(set(origins)) < len(origins)
    if route.shared[0].is_stored and not (rule.locale or rule.redirect_to) and locales_share_a_host:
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
