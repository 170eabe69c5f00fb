"""A sitemap's locales: from its hreflang links or, without any, from first segments that mirror each other."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from sitecanon.crawl.facts import Facts
from sitecanon.urls.hreflang import X_DEFAULT, spell_code

_PREFIX = "(?i)[a-z]{2}([-_][a-z0-9]{2,4}){0,2}"
_UNKNOWN_CODE = "en"

# The codes by which each URL names itself, and the first of them. Joins can spill to disk, and lists cannot.
_OWN_CODES = f"""
CREATE TABLE own_links AS
SELECT url, code, alternates.rowid AS position FROM urls JOIN alternates ON href = url
WHERE urls.link_set = alternates.link_set AND lower(code) <> '{X_DEFAULT}';
CREATE TABLE own_codes AS
SELECT url, code FROM own_links WHERE position IN (SELECT min(position) FROM own_links GROUP BY url)
"""

# For each code: the usual origin, the first segment if nearly all its URLs share it, and their further codes.
_DECLARED = """
WITH places AS (SELECT code, origin, first, count(*) AS urls FROM urls JOIN own_codes USING (url) GROUP BY ALL),
further AS (
    SELECT own_codes.code, own_links.code AS extra, min(position) AS position FROM own_codes JOIN own_links USING (url)
    WHERE own_links.code <> own_codes.code GROUP BY ALL),
extras AS (SELECT code, list(extra ORDER BY position) AS extra_codes FROM further GROUP BY code)
SELECT code, any_value(extra_codes), arg_max(origin, urls),
       CASE WHEN 10 * max(urls) >= 9 * sum(urls) THEN arg_max(first, urls) END
FROM places LEFT JOIN extras USING (code) GROUP BY code ORDER BY sum(urls) DESC, code
"""

# The default is x-default's version, if that is a locale's.
_X_DEFAULT = f"""
SELECT mode(own_codes.code) FROM alternates JOIN own_codes ON url = href WHERE lower(alternates.code) = '{X_DEFAULT}'
"""

# The folders at the top of the site, and of each first segment that looks like a locale's prefix.
_FOLDERS = f"""
WITH split AS (
    SELECT CASE WHEN regexp_full_match(first, '{_PREFIX}') THEN first ELSE '' END AS prefix, rest
    FROM urls WHERE origin = $origin)
SELECT prefix, regexp_extract(rest, '^/([^/?]*)/?([^/?]*)', ['top', 'below']) AS parts FROM split
"""
_MIRRORED = f"""
WITH folders AS (
    SELECT prefix, CASE WHEN prefix = '' THEN parts.top ELSE parts.below END AS folder, count(*) AS urls
    FROM ({_FOLDERS}) GROUP BY ALL),
shared AS (SELECT *, count(*) OVER (PARTITION BY folder) > 1 AND NOT folder ~ '[0-9]+' AS is_shared FROM folders)
SELECT prefix FROM shared GROUP BY prefix
HAVING 2 * sum(urls) FILTER (is_shared) > sum(urls)
    OR prefix <> '' AND (SELECT 10 * sum(urls) FILTER (prefix <> '') >= 9 * sum(urls) FROM folders)
ORDER BY prefix
"""


@dataclass(frozen=True)
class SiteLocale:
    code: str
    origin: str
    prefix: str
    """Its first segment, without a slash. It may be empty."""
    extra_codes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Locales:
    all: tuple[SiteLocale, ...] = ()
    """The default comes first."""
    x_default: str | None = None
    has_hreflang: bool = False

    @property
    def codes(self) -> list[str]:
        return [locale.code for locale in self.all]


def find_locales(facts: Facts, origin: str) -> Locales:
    """Find the locales of the table `urls`, whose most common origin is given, and make the table `own_codes`."""
    facts.execute(_OWN_CODES)
    declared = list(_declared_locales(facts))
    if len(declared) < 2:
        return Locales(_mirrored_locales(facts, origin))
    [(default_code,)] = facts.rows(_X_DEFAULT)
    x_default = spell_code(default_code) if default_code else None
    hosts = {locale.origin for locale in declared if locale.code == x_default} or {origin}
    ordered = sorted(
        declared, key=lambda locale: (locale.origin not in hosts, bool(locale.prefix), locale.code != x_default)
    )
    return Locales(tuple(ordered), x_default, has_hreflang=True)


def _declared_locales(facts: Facts) -> Iterator[SiteLocale]:
    seen: set[str] = set()
    prefixes: defaultdict[str, set[str]] = defaultdict(set)
    for code, extra_codes, origin, first in facts.rows(_DECLARED):
        codes = list(dict.fromkeys(map(spell_code, [code, *(extra_codes or ())])))
        if seen.intersection(codes):
            continue
        seen.update(codes)
        is_prefix = first and re.fullmatch(_PREFIX, first) and first not in prefixes[origin]
        prefixes[origin].add(first)
        yield SiteLocale(codes[0], origin, first if is_prefix else "", tuple(codes[1:]))


def _mirrored_locales(facts: Facts, origin: str) -> tuple[SiteLocale, ...]:
    """Take prefixes for locales where they share folders such as `/blog/`, or where nearly every URL has one."""
    prefixes = [prefix for (prefix,) in facts.rows(_MIRRORED, {"origin": origin})]
    if len(prefixes) < 2:
        return ()
    unprefixed = "default" if _UNKNOWN_CODE in map(spell_code, prefixes) else _UNKNOWN_CODE
    prefixes.sort(key=lambda prefix: (bool(prefix), not prefix.lower().startswith(_UNKNOWN_CODE)))
    return tuple(SiteLocale(spell_code(prefix or unprefixed), origin, prefix) for prefix in prefixes)
