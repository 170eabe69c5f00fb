"""A route as the rule file will have it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from sitecanon.starter.inference.sitemap import PresentSitemap


@dataclass(frozen=True)
class DraftRoute:
    name: str
    keys: Mapping[str, object]
    locales: Sequence[str]
    """The codes of the locales that serve it. It is empty for a route outside the locales."""
    table: str = ""
    source: Mapping[str, object] = field(default_factory=dict)
    """The keys of its source, which has the same name."""
    locale_values: Mapping[str, str] = field(default_factory=dict)
    """By code, what its locale column holds, where that is not the code."""
    comments: Sequence[str] = ()
    doubt: str = ""
    """Why it is commented out."""
    older_share: float = 0
    """Of the sampled rows that it would add, the share that is older than the sitemap."""
    has_private_path: bool = False
    """Whether its URLs hold a column such as a token, so that an unlisted one must not be shown."""


def literal_text(decoded: str) -> str:
    """Escape what would mean something else in a template."""
    return re.sub("[%{}#<>*\\[\\]]", lambda character: f"%{ord(character[0]):02X}", decoded)


def path_keys(paths: Mapping[str, str], sitemap: PresentSitemap, has_locale_column: bool = False) -> dict[str, object]:
    """Write the keys that give a route these templates, by locale."""
    usual = max(paths.values(), key=list(paths.values()).count)
    keys: dict[str, object] = {"paths": [usual]}
    localized = {code: path for code, path in paths.items() if path != usual}
    if localized:
        keys["localized"] = localized
    if sitemap.locales.all and not locales_of(paths, sitemap, has_locale_column):
        keys["localized"] = False
    before_query = usual.partition("?")[0]
    has_choice = before_query.startswith("/") and before_query != "/" and not re.search(r"\.\w{2,5}\Z", before_query)
    if has_choice and before_query.endswith("/") != sitemap.has_trailing_slash:
        keys["trailing_slash"] = "always" if before_query.endswith("/") else "never"
    return keys


def locales_of(paths: Mapping[str, str], sitemap: PresentSitemap, has_locale_column: bool = False) -> list[str]:
    """List the locales that serve a route. One that only an unprefixed default locale has is outside them."""
    default = sitemap.locales.all[0] if sitemap.locales.all else None
    is_default_only = default and not default.prefix and list(paths) == [default.code] and not has_locale_column
    return [] if is_default_only else [code for code in paths if code]
