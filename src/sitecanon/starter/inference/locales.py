"""A sitemap's locales: from its hreflang links or, without any, from first segments that mirror each other."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from sitecanon.crawl.facts import Facts
from sitecanon.urls.hreflang import X_DEFAULT, spell_code

_PREFIX = "(?i)[a-z]{2}([-_][a-z0-9]{2,4}){0,2}"
_UNKNOWN_CODE = "en"

# For each list of codes that URLs give themselves: the usual origin, and the first segment if nearly all share it.
_OWN_CODES = """
SELECT codes, mode(origin), CASE WHEN 10 * max(sharing) >= 9 * count(*) THEN arg_max(first, sharing) END
FROM (SELECT *, count(*) OVER (PARTITION BY codes, first) AS sharing FROM urls JOIN own_codes USING (url))
GROUP BY codes ORDER BY count(*) DESC, codes
"""

# The default is x-default's version, if that is a locale's.
_X_DEFAULT = f"""
SELECT mode(codes) FROM alternates JOIN own_codes ON url = href WHERE lower(code) = '{X_DEFAULT}'
"""

# The folders at the top of the site, and of each first segment that looks like a locale's prefix.
_FOLDERS = f"""
WITH split AS (
    SELECT CASE WHEN regexp_full_match(first, '{_PREFIX}') THEN first ELSE '' END AS prefix, rest
    FROM urls WHERE origin = $origin)
SELECT prefix, regexp_extract(rest, '^/([^/?]*)/?([^/?]*)', ['top', 'below']) AS parts, FROM split
"""
_MIRRORED = f"""
WITH folders AS (
    SELECT prefix, CASE WHEN prefix = '' THEN parts.top ELSE parts.below END AS folder, count(*) AS urls
    FROM ({_FOLDERS}) GROUP BY ALL),
shared AS (SELECT *, count(*) OVER (PARTITION BY folder) > 1 AND NOT folder ~ '[0-9]+' AS is_shared FROM folders)
SELECT prefix FROM shared GROUP BY prefix HAVING 2 * sum(urls) FILTER (is_shared) > sum(urls) ORDER BY prefix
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
    facts.execute(f"""
        CREATE TABLE own_codes AS
        SELECT url, list(code ORDER BY alternates.rowid) AS codes FROM urls JOIN alternates USING (link_set)
        WHERE href = url AND lower(code) <> '{X_DEFAULT}' GROUP BY url""")
    declared = list(_declared_locales(facts))
    if len(declared) < 2:
        return Locales(_mirrored_locales(facts, origin))
    [(default_codes,)] = facts.rows(_X_DEFAULT)
    x_default = spell_code(default_codes[0]) if default_codes else None
    hosts = Counter(locale.origin for locale in declared if locale.code == x_default) or Counter([origin])
    ordered = sorted(
        declared, key=lambda locale: (locale.origin not in hosts, bool(locale.prefix), locale.code != x_default)
    )
    return Locales(tuple(ordered), x_default, has_hreflang=True)


def _declared_locales(facts: Facts) -> Iterator[SiteLocale]:
    seen: set[str] = set()
    prefixes: defaultdict[str, set[str]] = defaultdict(set)
    for written, origin, first in facts.rows(_OWN_CODES):
        codes = list(dict.fromkeys(map(spell_code, written)))
        if seen.intersection(codes):
            continue
        seen.update(codes)
        is_prefix = first and re.fullmatch(_PREFIX, first) and first not in prefixes[origin]
        prefixes[origin].add(first)
        yield SiteLocale(codes[0], origin, first if is_prefix else "", tuple(codes[1:]))


def _mirrored_locales(facts: Facts, origin: str) -> tuple[SiteLocale, ...]:
    """Take prefixes for locales where most of their URLs are in folders that another has too, as `/blog/` is."""
    prefixes = [prefix for (prefix,) in facts.rows(_MIRRORED, {"origin": origin})]
    if len(prefixes) < 2:
        return ()
    unprefixed = "default" if _UNKNOWN_CODE in map(spell_code, prefixes) else _UNKNOWN_CODE
    prefixes.sort(key=lambda prefix: (bool(prefix), not prefix.lower().startswith(_UNKNOWN_CODE)))
    return tuple(SiteLocale(spell_code(prefix or unprefixed), origin, prefix) for prefix in prefixes)
