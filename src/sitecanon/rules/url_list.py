"""The rules for a list of finished URLs, which has no rule file."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING

from sitecanon.errors import RuleError
from sitecanon.rules.document import Document
from sitecanon.rules.linking import link
from sitecanon.rules.locales import NO_LOCALE, Locale, locale_value
from sitecanon.rules.model import Rules
from sitecanon.rules.reading import validate
from sitecanon.urls.cells import cell
from sitecanon.urls.columns import Column, Group
from sitecanon.urls.hreflang import code_fault, spell_code
from sitecanon.urls.listed import ListedUrl
from sitecanon.urls.template import Placeholder, Template

if TYPE_CHECKING:
    import pyarrow as pa

SOURCE = "urls"
URL = "url"
IN_HAND = "the list"
"""What messages call URLs that come from no file."""

_HEADER = "the header"
_OPTIONAL = ("lastmod", "noindex", "locale", "group")
_KEY_WITH_A_FLAG = re.compile(rf"\b(?:site|build|sources\.{SOURCE})\.(timezone|temp|memory|encoding|date_order)\b")


def plain_rules(name: str, origin: str, source: Mapping[str, object], timezone: str) -> Rules:
    """Rules that ask of the source only its column `url`."""
    written = {
        "version": 1,
        "site": {"origin": origin, "timezone": timezone},
        "sources": {SOURCE: source},
        "routes": {SOURCE: {"paths": [f"/{{{URL}}}"], "source": SOURCE, "section": "pages"}},
    }
    return link(validate(Document, written), name, Path.cwd())


def locale_codes(name: str, batches: Iterable["pa.Array"]) -> list[str]:
    """The hreflang codes that the values of the column `locale` stand for."""
    codes, done = set(), 0
    for values in batches:
        for value in values.unique().to_pylist():
            if (text := locale_value(cell(value))) and (code := spell_code(text)) not in codes:
                if fault := code_fault(code):
                    row = done + values.to_pylist().index(value) + 1
                    raise RuleError(f'{name}, row {row:,}: column "locale": {fault}')
                codes.add(code)
        done += len(values)
    return sorted(codes)


def unused_columns(columns: Collection[str]) -> Iterator[str]:
    """A warning for each column that seems meant to have an effect, and has none."""
    absent = [name for name in _OPTIONAL if name not in columns]
    for column in columns:
        if column not in _OPTIONAL and (meant := get_close_matches(column, absent, n=1, cutoff=0.7)):
            yield f'The column "{column}" is not used. If it stands for "{meant[0]}", give it that name.'
    if ("locale" in columns) != ("group" in columns):
        yield 'There is no hreflang, because that needs both of the columns "locale" and "group".'


def in_list_terms(message: str) -> str:
    """`message` without the source and the keys that `plain_rules` made up, which a list's user never wrote."""
    message = re.sub(rf': (?:source "{SOURCE}"|sources\.{SOURCE})(?=[,:])', "", message)
    message = message.replace(f'{_HEADER}: source "{SOURCE}"', _HEADER).replace(f'source "{SOURCE}"', IN_HAND)
    return _KEY_WITH_A_FLAG.sub(lambda key: "--" + key[1].replace("_", "-"), message)


def with_columns(rules: Rules, columns: Collection[str], codes: Sequence[str], x_default: str | None) -> Rules:
    """`plain_rules`, made to use the optional columns that the source has, and the locales that it names."""
    locales = (NO_LOCALE, *(Locale(code, value=locale_value(code)) for code in codes))
    default = next((locale for locale in locales[1:] if locale.code == spell_code(x_default or "")), None)
    if x_default and not default:
        fix = f"Choose from: {', '.join(codes)}." if codes else 'Add the columns "locale" and "group".'
        raise RuleError(f'--x-default: no row has the locale "{x_default}". {fix}')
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
        needs=dict.fromkeys([URL, *used, *flags], _HEADER),
    )
    return replace(rules, routes={SOURCE: route}, locales=locales, x_default=default)
