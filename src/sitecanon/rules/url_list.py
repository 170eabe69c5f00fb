"""The rules for a list of finished URLs, which has no rule file."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from sitecanon.errors import RuleError
from sitecanon.rules.document import Document
from sitecanon.rules.linking import link
from sitecanon.rules.locales import NO_LOCALE, Locale, locale_value
from sitecanon.rules.model import Rules
from sitecanon.rules.reading import validate
from sitecanon.urls.columns import Column, Group
from sitecanon.urls.hreflang import code_fault, spell_code
from sitecanon.urls.listed import ListedUrl
from sitecanon.urls.template import Placeholder, Template

SOURCE = "urls"
URL = "url"


def plain_rules(name: str, origin: str, source: Mapping[str, object], timezone: str) -> Rules:
    """Rules that ask of the source only its column `url`."""
    written = {
        "version": 1,
        "site": {"origin": origin, "timezone": timezone},
        "sources": {SOURCE: source},
        "routes": {SOURCE: {"paths": [f"/{{{URL}}}"], "source": SOURCE, "section": "pages"}},
    }
    return link(validate(Document, written), name, Path.cwd())


def with_columns(rules: Rules, columns: Collection[str], locale_values: Iterable[str], x_default: str | None) -> Rules:
    """`plain_rules`, made to use the optional columns that the source has, and the locales that it names."""
    codes = sorted({spell_code(value) for value in map(locale_value, locale_values) if value})
    for fault in filter(None, map(code_fault, codes)):
        raise RuleError(f'{rules.name}: column "locale": {fault}')
    locales = (NO_LOCALE, *(Locale(code, value=locale_value(code)) for code in codes))
    default = next((locale for locale in locales[1:] if locale.code == spell_code(x_default or "")), None)
    if x_default and not default:
        raise RuleError(
            f'--x-default: no row has the locale "{x_default}". Choose from: {", ".join(codes) or "(none)"}.'
        )
    used = {name: name for name in ("lastmod", *(("locale", "group") if codes else ())) if name in columns}
    flags = tuple({"noindex"} & set(columns))
    route = rules.routes[SOURCE]
    whole = (Template(f"{{{URL}}}", (Placeholder((Column(URL, ListedUrl(origin=str(rules.site.origin))),)),), False),)
    route = replace(
        route,
        rule=route.rule.model_copy(update={**used, "noindex_if": flags}),
        locales=locales,
        templates={locale.code: whole for locale in locales},
        group=Column("group", Group()) if "group" in used else None,
        needs=dict.fromkeys([URL, *used, *flags], "the header"),
    )
    return replace(rules, routes={SOURCE: route}, locales=locales, x_default=default)
