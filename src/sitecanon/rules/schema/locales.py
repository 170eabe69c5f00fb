"""The `[locales]` table, and the locales that it gives."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from sitecanon.errors import RuleError, suggest
from sitecanon.rules.schema.table import TomlTable
from sitecanon.urls.encoding import trim
from sitecanon.urls.hreflang import code_fault, spell_code
from sitecanon.urls.origin import clean_origin
from sitecanon.urls.template import encode_literal
from sitecanon.whole_files import read_whole

Carrier = Literal["sitemap", "head", "header"]


class LocaleRule(TomlTable):
    """One locale. `"de"` is short for `{ code = "de" }`."""

    code: str
    """The hreflang code: an ISO 639-1 language, then optionally an ISO 15924 script and an ISO 3166-1 country."""
    prefix: str | None = Field(None, pattern=r"^[^{}?#.]*$")
    """The first segment of its URLs. Default: the code, or none where it has an `origin`."""
    origin: str | None = None
    """Its own scheme and host. Default: `site.origin`."""
    extra_codes: tuple[str, ...] = ()
    """More hreflang codes for the same URLs. They do not count as more versions."""
    alternates: bool = True
    """False lists its pages but keeps them out of hreflang sets. Any code is then allowed, such as `es-419`."""
    value: str | None = None
    """What a source's locale column holds. Letter case, `_` and `-` never matter. Default: the code."""
    routes: tuple[str, ...] | None = None
    """The only routes that it serves. Default: all."""
    published: bool = True
    """False makes its pages noindex, and keeps them out of the sitemap and of all alternates."""


class LocalesRule(TomlTable):
    """The site's languages."""

    default: str | None = None
    """The default locale's code. Default: the one in `file`, or else the first."""
    prefix_default: bool = False
    """Whether the default locale's URLs have a prefix too."""
    x_default: str | None = None
    """The locale, or the route of a language chooser, that `x-default` points at."""
    list: tuple[str | LocaleRule, ...] = ()
    """The locales. With `file`, an entry refines the file's locale of the same code."""
    file: str | None = None
    """A JSON file such as gt.config.json: an array of codes, or an object with `locales`, `defaultLocale` and
    optionally `customMapping` for aliases."""
    hreflang: tuple[Carrier, ...] = ("sitemap",)
    """Where alternates are written: the sitemap, `head_tags()` or the `Link` header."""
    short_codes: bool = False
    """Write `en` for `en-GB` where no other code in the hreflang set has that language."""
    redirect_status: Literal[301, 302, 307, 308] = 307
    """The status of locale redirects."""


@dataclass(frozen=True)
class Locale:
    """One compiled locale: its code, and where its pages are."""

    code: str
    prefix: str = ""
    """Encoded, with its leading slash; empty where the locale's URLs have none."""
    spare_prefix: str = ""
    """The prefix that an unprefixed default locale would have, which redirects."""
    value: str = ""
    routes: frozenset[str] | None = None
    published: bool = True
    origin: str = ""
    """Empty for the site's origin."""
    extra_codes: tuple[str, ...] = ()
    alternates: bool = True

    def serves(self, route: str) -> bool:
        return self.routes is None or route in self.routes


NO_LOCALE = Locale("")
"""Stands for the locale of a site, or a route, that has none."""


def locale_value(text: str) -> str:
    """Normalise a value of a locale column, so that letter case, `_` and `-` do not matter."""
    return trim(text).lower().replace("_", "-")


def read_locales(
    rule: LocalesRule, folder: Path, lower: bool, site_origin: str = "", deny_hosts: Sequence[str] = ()
) -> tuple[Locale, ...]:
    """Compile the locales of the `[locales]` table and its file, the default first.

    `site_origin` is empty where it is not known yet.
    """
    from_file, file_default = _from_file(folder / rule.file) if rule.file else ([], None)
    listed = [LocaleRule(code=entry) if isinstance(entry, str) else entry for entry in rule.list]
    _refuse_repeats("code", [spell_code(entry.code) for entry in listed])
    entries = _merge_by_code([*from_file, *listed])
    for entry in from_file:
        _check_codes("file", entry, entries[spell_code(entry.code)].alternates)
    for entry in listed:
        _check_codes("list", entry, entries[spell_code(entry.code)].alternates)
    if not entries:
        raise RuleError('locales.list: no locale is listed. Add list = ["en", "de"], or a `file`.')
    default = spell_code(rule.default or file_default or next(iter(entries)))
    if default not in entries:
        raise RuleError(f'locales.default: "{default}" is not in the list. {suggest(default, entries)}')
    locales = []
    for code in sorted(entries, key=lambda code: code != default):
        entry = entries[code]
        origin = _clean_locale_origin(entry, deny_hosts)
        prefixed = bool(origin) or rule.prefix_default or code != default
        locales.append(_compile_locale(entry, "" if origin == site_origin else origin, lower, prefixed))
    prefixes = [(locale.origin, locale.prefix or locale.spare_prefix) for locale in locales]
    _refuse_repeats("prefix", [origin + prefix for origin, prefix in prefixes if prefix])
    _refuse_repeats("code", [code for locale in locales for code in (locale.code, *locale.extra_codes)])
    return tuple(locales)


def _merge_by_code(entries: Sequence[LocaleRule]) -> dict[str, LocaleRule]:
    """Merge the entries that have the same code. The keys that a later one sets win."""
    merged: dict[str, LocaleRule] = {}
    for entry in entries:
        code = spell_code(entry.code)
        update = entry.model_dump(exclude_unset=True)
        if entry.origin:  # A file's name for a locale is its prefix only on the site's own origin.
            update.setdefault("prefix", None)
        merged[code] = merged.get(code, entry).model_copy(update=update)
    return merged


def _check_codes(key: str, entry: LocaleRule, alternates: bool) -> None:
    """Raise RuleError for a code that hreflang does not take. Without `alternates`, one need only suit a file name."""
    if not alternates and not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,39}", entry.code):
        fix = 'Use only letters, digits, "-" and "_", because it may stand in a file name.'
        raise RuleError(f"locales.{key}: found the code {entry.code!r:.80}. {fix}")
    fault = code_fault(entry.code) if alternates else None
    if fault:
        raise RuleError(f"locales.{key}: {fault} A locale with alternates = false may have any code.")
    for fault in filter(None, map(code_fault, entry.extra_codes)):
        raise RuleError(f"locales.{key}: extra_codes of {entry.code}: {fault}")


def _clean_locale_origin(entry: LocaleRule, deny_hosts: Sequence[str]) -> str:
    """Give a locale's own origin, or "" if it has none. Raises RuleError if it is invalid or has no scheme."""
    if entry.origin is None:
        return ""
    try:
        origin = clean_origin(entry.origin, deny_hosts)
        if origin.startswith("//"):
            raise ValueError("a sitemap needs the scheme too")
    except ValueError as error:
        fix = "Give its public address, such as https://de.example.com."
        raise RuleError(f"locales.list: the origin of {entry.code} is not valid: {error}. {fix}") from None
    return origin


def _compile_locale(entry: LocaleRule, origin: str, lower: bool, prefixed: bool) -> Locale:
    """Compile one locale's entry. Unless it is `prefixed`, its prefix becomes the `spare_prefix`."""
    default_prefix = "" if entry.origin else entry.code
    name = (default_prefix if entry.prefix is None else entry.prefix).strip("/")
    prefix = "/" + encode_literal(name, lower) if name else ""
    return Locale(
        code=spell_code(entry.code),
        prefix=prefix if prefixed else "",
        spare_prefix="" if prefixed else prefix,
        value=locale_value(entry.value or entry.code),
        routes=None if entry.routes is None else frozenset(entry.routes),
        published=entry.published,
        origin=origin,
        extra_codes=tuple(map(spell_code, entry.extra_codes)),
        alternates=entry.alternates,
    )


def _refuse_repeats(what: str, values: list[str]) -> None:
    for value in values:
        if values.count(value) > 1:
            raise RuleError(f'locales.list: two locales have the {what} "{value}". Give each its own.')


def _from_file(path: Path) -> tuple[list[LocaleRule], str | None]:
    """Read the locales of a JSON file, and the code of its default locale if it names one."""
    try:
        document: Any = json.loads(read_whole(path, max_mib=16))
    except (OSError, ValueError, RecursionError) as error:
        raise RuleError(f"locales.file: cannot read {path.name} as JSON ({error}). Fix the file or its path.") from None
    settings = document if isinstance(document, dict) else {"locales": document}
    # General Translation's customMapping gives the real code of an alias such as "cn".
    aliases = settings.get("customMapping") or {}
    try:
        default = settings.get("defaultLocale")
        names = [default] if default else []
        names.extend(settings["locales"][:])  # The slice refuses a JSON object, whose keys would pass for a list.
        codes = {}
        for name in names:
            alias = aliases.get(name)
            codes[name] = alias.get("code", name) if isinstance(alias, dict) else name
        entries = [LocaleRule(code=code.replace("_", "-"), prefix=name) for name, code in codes.items()]
    except (KeyError, TypeError, AttributeError, ValueError):
        raise RuleError(
            f'locales.file: {path.name} holds no list of codes. It needs ["en", "de"] or {{"locales": ["en", "de"]}}.'
        ) from None
    return entries, codes.get(default)
