"""The `[locales]` table, and the locales that it gives."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from sitecanon.errors import RuleError, suggest
from sitecanon.rules.base import Table
from sitecanon.urls.encoding import trim
from sitecanon.urls.hreflang import code_fault, spell_code
from sitecanon.urls.template import encode_literal

Carrier = Literal["sitemap", "head", "header"]


class LocaleRule(Table):
    """One locale. `"de"` is short for `{ code = "de" }`."""

    code: str
    """The hreflang code."""
    prefix: str | None = Field(None, pattern=r"^[^{}?#.]*$")
    """The first segment of its URLs. Default: the code."""
    value: str | None = None
    """What a source's locale column holds. Default: the code. Letter case, `_` and `-` never matter."""
    routes: tuple[str, ...] | None = None
    """The only routes that it serves. Default: all."""
    published: bool = True
    """False makes its pages noindex, and keeps them out of the sitemap and of all alternates."""


class LocalesRule(Table):
    """The site's languages."""

    default: str | None = None
    """The default locale's code. Default: that of `file`, or else the first."""
    prefix_default: bool = False
    """Whether the default locale's URLs have a prefix too."""
    x_default: str | None = None
    """The locale, or the route of a language chooser, that `x-default` points at."""
    list: tuple[str | LocaleRule, ...] = ()
    """The locales. With `file`, an entry refines the file's locale of the same code."""
    file: str | None = None
    """A JSON file with the list: an array, or an object with `locales` and `defaultLocale`, such as gt.config.json."""
    hreflang: tuple[Carrier, ...] = ("sitemap",)
    """What carries the alternates: any of `sitemap`, `head` and `header`."""
    redirect_status: Literal[301, 302, 307, 308] = 307
    """The status of the redirects that follow from locales."""


@dataclass(frozen=True)
class Locale:
    code: str
    prefix: str = ""
    """Encoded, with its leading slash; empty where the locale's URLs have none."""
    spare_prefix: str = ""
    """The prefix that an unprefixed default locale would have, which redirects."""
    value: str = ""
    routes: frozenset[str] | None = None
    published: bool = True

    def serves(self, route: str) -> bool:
        return self.routes is None or route in self.routes


NO_LOCALE = Locale("")
"""Stands for the locale of a site, or a route, that has none."""


def locale_value(text: str) -> str:
    return trim(text).lower().replace("_", "-")


def read_locales(rule: LocalesRule, folder: Path, lower: bool) -> tuple[Locale, ...]:
    """The default comes first."""
    from_file, file_default = _from_file(folder / rule.file) if rule.file else ([], None)
    listed = [LocaleRule(code=entry) if isinstance(entry, str) else entry for entry in rule.list]
    _refuse_repeats("code", [spell_code(entry.code) for entry in listed])
    entries: dict[str, LocaleRule] = {}
    for key, entry in [*(("file", e) for e in from_file), *(("list", e) for e in listed)]:
        if fault := code_fault(entry.code):
            raise RuleError(f"locales.{key}: {fault}")
        code = spell_code(entry.code)
        entries[code] = entries.get(code, entry).model_copy(update=entry.model_dump(exclude_unset=True))
    if not entries:
        raise RuleError('locales.list: no locale is listed. Add list = ["en", "de"], or a `file`.')
    default = spell_code(rule.default or file_default or next(iter(entries)))
    if default not in entries:
        raise RuleError(f'locales.default: "{default}" is not in the list. {suggest(default, entries)}')
    locales = [
        _locale(code, entries[code], lower, prefixed=rule.prefix_default or code != default)
        for code in sorted(entries, key=lambda code: code != default)
    ]
    _refuse_repeats("prefix", [locale.prefix or locale.spare_prefix for locale in locales])
    _refuse_repeats("prefix", [locale.prefix for locale in locales])
    _refuse_repeats("value", [locale.value for locale in locales])
    return tuple(locales)


def _locale(code: str, entry: LocaleRule, lower: bool, prefixed: bool) -> Locale:
    name = (entry.code if entry.prefix is None else entry.prefix).strip("/")
    prefix = "/" + encode_literal(name, lower) if name else ""
    return Locale(
        code=code,
        prefix=prefix if prefixed else "",
        spare_prefix="" if prefixed else prefix,
        value=locale_value(entry.value or code),
        routes=None if entry.routes is None else frozenset(entry.routes),
        published=entry.published,
    )


def _refuse_repeats(what: str, values: list[str]) -> None:
    for value in values:
        if values.count(value) > 1:
            raise RuleError(f'locales.list: two locales have the {what} "{value}". Give each its own.')


def _from_file(path: Path) -> tuple[list[LocaleRule], str | None]:
    try:
        document: Any = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise RuleError(f"locales.file: cannot read {path.name} as JSON ({error}). Fix the file or its path.") from None
    settings = document if isinstance(document, dict) else {"locales": document}
    # General Translation's customMapping gives the real code of an alias such as "cn".
    aliases = settings.get("customMapping") or {}
    try:
        default = settings.get("defaultLocale")
        names = [*([default] if default else []), *settings["locales"][:]]
        codes = {
            name: aliases[name].get("code", name) if isinstance(aliases.get(name), dict) else name for name in names
        }
        entries = [LocaleRule(code=code.replace("_", "-"), prefix=name) for name, code in codes.items()]
    except (KeyError, TypeError, AttributeError, ValueError):
        raise RuleError(
            f'locales.file: {path.name} holds no list of codes. It needs ["en", "de"] or {{"locales": ["en", "de"]}}.'
        ) from None
    return entries, codes.get(default)
