"""The site's present sitemap, whole in DuckDB, with each URL split into its locale, path and page number."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pyarrow as pa

from sitecanon.crawl.facts import USERINFO, Facts
from sitecanon.errors import SourceError
from sitecanon.quoting import literal
from sitecanon.starter.inference.locales import find_locales

SAMPLE_PATHS = 1000

_URLS = f"""
CREATE TABLE urls AS
WITH distinct_urls AS (
    SELECT url, max(written) AS written, max(lastmod) AS lastmod, max(link_set) AS link_set
    FROM entries WHERE absolute GROUP BY url),
split AS (
    SELECT *, regexp_extract(regexp_replace(url, {literal(USERINFO)}, '://'), '^([^/]+//[^/]+)([^#]*)', ['a', 'b']) AS p
    FROM distinct_urls),
based AS (SELECT *, CASE WHEN starts_with(p.b || '/', $base || '/') THEN length($base) ELSE 0 END AS base FROM split)
SELECT url, written, lastmod, link_set, p.a AS origin, substr(p.b, base + 1) AS rest,
       regexp_extract(rest, '^/([^/?]*)', 1) AS first
FROM based
"""

# A URL's locale is the one that it declares, or else the one with its prefix, or else the one with none on its host.
_LOCATED = """
CREATE TABLE located AS
WITH sets AS (SELECT link_set, min(href) AS versions FROM alternates WHERE lower(code) <> 'x-default' GROUP BY ALL),
chosen AS (
    SELECT urls.*, coalesce(declared.locale, prefixed.locale, bare.locale) AS found
    FROM urls LEFT JOIN own_codes USING (url)
    LEFT JOIN (SELECT code AS locale, origin, prefix FROM site_locales) declared
        ON lower(declared.locale) = lower(replace(own_codes.code, '_', '-')) AND declared.origin = urls.origin
        AND declared.prefix IN ('', first)
    LEFT JOIN (SELECT code AS locale, origin, prefix FROM site_locales WHERE prefix <> '') prefixed
        ON prefixed.origin = urls.origin AND prefixed.prefix = first
    LEFT JOIN (SELECT first(code) AS locale, origin FROM site_locales WHERE prefix = '' GROUP BY origin) bare
        ON bare.origin = urls.origin),
cut AS (
    SELECT chosen.*, CASE WHEN prefix <> '' THEN substr(rest, length(prefix) + 2) ELSE rest END AS local_rest
    FROM chosen LEFT JOIN site_locales ON code = found WHERE found IS NOT NULL OR chosen.origin = $origin),
rooted AS (SELECT *, CASE WHEN starts_with(local_rest, '/') THEN local_rest ELSE '/' || local_rest END AS path FROM cut)
SELECT origin || $base || rest AS url, nullif(coalesce(written, rooted.url), origin || $base || rest) AS written,
       coalesce(found, '') AS locale, lastmod, versions,
       CASE WHEN contains(path, '%') THEN coalesce(try(url_decode(path)), path) ELSE path END AS path
FROM rooted LEFT JOIN sets USING (link_set)
"""

# What looks like a list's later page, such as /news/page/2/ or /news?page=2, where the first page is listed.
_LATER_PAGES = r"""
CREATE TABLE later_pages AS
WITH split AS (
    SELECT *, regexp_extract(path, '^(.*?)(/[a-z]+[/-]?|[?&][a-z_]+=)([0-9]{1,9})(/?)$', ['a', 'b', 'n', 'c']) AS p
    FROM located WHERE regexp_matches(path, '[a-z][/=-]?[0-9]+/?$')),
numbered AS (
    SELECT split.url, first.url AS first_url, try_cast(p.n AS INTEGER) AS number,
           replace(p.b, '&', '?') || '{n}' || p.c AS suffix
    FROM split JOIN located first ON first.locale = split.locale AND rtrim(first.path, '/') = rtrim(p.a, '/')
    WHERE p.n <> '')
FROM numbered
"""

# Every list counts from 2 without a gap. So may the ids of /post/2 below the home page, so one list must say "page".
_PAGE_SUFFIX = """
WITH lists AS (SELECT suffix, count(*) AS urls, min(number) = 2 AND max(number) = count(*) + 1 AS counts
               FROM later_pages GROUP BY suffix, first_url)
SELECT suffix FROM lists GROUP BY suffix
HAVING avg(counts::INT) >= 0.9 AND (contains(suffix, 'pag') OR count(*) > $homes) ORDER BY sum(urls) DESC LIMIT 1
"""

# A shape is a path with a star for each segment but a first folder, and for each query value.
_LISTED = r"""
CREATE TABLE listed AS
WITH later AS (FROM later_pages WHERE suffix = $suffix),
lengths AS (SELECT first_url AS url, max(number) AS last_page FROM later GROUP BY ALL),
parts AS (
    SELECT *, regexp_extract(path, '^(/[^/?0-9]+/)?([^?]*)(.*)', ['folder', 'below', 'query']) AS p
    FROM located ANTI JOIN later USING (url) LEFT JOIN lengths USING (url))
SELECT url, written, locale, path, lastmod, versions, coalesce(last_page, 1) AS last_page,
       CASE WHEN p.folder <> '' AND p.below = '' THEN '/*/' ELSE p.folder END
       || regexp_replace(p.below, '[^/]+', '*', 'g') || regexp_replace(p.query, '=[^&]*', '=*', 'g') AS shape
FROM parts
"""

# The shapes take turns, so that a rare one is not missed.
_SAMPLE = """
SELECT path FROM (SELECT DISTINCT path, shape FROM listed {where})
ORDER BY row_number() OVER (PARTITION BY shape ORDER BY hash(path)), hash(path) LIMIT {limit}
"""

_FIND = """
SELECT coalesce(written, url), locale, path, lastmod, versions, last_page, shape
FROM listed SEMI JOIN asked ON path = text ORDER BY url
"""


@dataclass(frozen=True)
class ListedEntry:
    """A listed page, with the later pages of its list."""

    written: str
    """Its URL, as the sitemap spells it."""
    locale: str
    path: str
    """Decoded, with the query, and without the locale's prefix."""
    lastmod: str | None
    versions: str | None
    """What it shares with its hreflang alternates, if it has any."""
    last_page: int
    shape: str


ListedEntries = dict[str, dict[str, ListedEntry]]
"""Entries by path, and then by locale."""


class PresentSitemap:
    """The tables `urls` and `listed` of an audit's facts. `urls` has every URL, and `listed` each `ListedEntry`."""

    def __init__(self, facts: Facts, base: str) -> None:
        self.facts = facts
        self.base = base
        facts.execute(_URLS, {"base": base})
        facts.execute("DROP TABLE entries")
        [(usual_origin, self.size)] = facts.rows("SELECT mode(origin ORDER BY origin), count(*) FROM urls")
        if not self.size:
            raise SourceError("--sitemap: it lists no URL. `sitecanon check` says more.")
        self.locales = find_locales(facts, usual_origin)
        self.origin: str = self.locales.all[0].origin if self.locales.all else usual_origin
        facts.execute("CREATE TABLE site_locales (code VARCHAR, origin VARCHAR, prefix VARCHAR)")
        for locale in self.locales.all:
            facts.record("site_locales", code=locale.code, origin=locale.origin, prefix=locale.prefix)
        facts.execute(_LOCATED, {"origin": self.origin, "base": base})
        facts.execute(_LATER_PAGES)
        suffixes = facts.rows(_PAGE_SUFFIX, {"homes": len(self.locales.all) or 1})
        self.page_suffix: str | None = next((suffix for (suffix,) in suffixes), None)
        facts.execute(_LISTED, {"suffix": self.page_suffix})
        facts.execute("DROP TABLE located; DROP TABLE later_pages; DROP TABLE own_links; DROP TABLE own_codes")

    @cached_property
    def is_lower_case(self) -> bool:
        prefixes = "".join(locale.prefix for locale in self.locales.all)
        return prefixes == prefixes.lower() and not self.facts.count("listed WHERE path <> lower(path)")

    @cached_property
    def has_trailing_slash(self) -> bool:
        """Whether most paths end in a slash, where they have the choice."""
        [(share,)] = self.facts.rows(r"""
            SELECT avg(suffix(path, '/')::INT) FROM (SELECT split_part(rest, '?', 1) AS path FROM urls)
            WHERE path <> '/' AND NOT regexp_matches(path, '\.[A-Za-z]\w{1,4}$')""")
        return bool(share is None or share >= 0.5)

    def sample(self, where: str = "") -> set[str]:
        """Draw paths of every shape, with the other versions of a few. `where` narrows the table `listed`."""
        drawn = _SAMPLE.format(where=where, limit=SAMPLE_PATHS)
        versions = f"""
            SELECT path FROM listed WHERE versions IN (SELECT versions FROM listed SEMI JOIN drawn USING (path))
            ORDER BY hash(versions) LIMIT {SAMPLE_PATHS // 4}"""
        return {path for (path,) in self.facts.rows(f"WITH drawn AS ({drawn}) FROM drawn UNION ({versions})")}

    def find(self, paths: Collection[str]) -> ListedEntries:
        """Find the entries of those paths that are listed."""
        entries: defaultdict[str, dict[str, ListedEntry]] = defaultdict(dict)
        for row in self._query_among(_FIND, paths):
            entry = ListedEntry(*row)
            entries[entry.path][entry.locale] = entry
        return dict(entries)

    def known_words(self, words: Collection[str]) -> set[str]:
        """Tell which of some lower-case words any listed path holds."""
        self.facts.execute(r"""
            CREATE TABLE IF NOT EXISTS words AS
            SELECT DISTINCT unnest(regexp_extract_all(lower(path), '\pL+|\pN+')) AS text FROM listed""")
        return {word for (word,) in self._query_among("FROM asked SEMI JOIN words USING (text)", words)}

    def _query_among(self, sql: str, texts: Iterable[str]) -> list[tuple[Any, ...]]:
        """Run a query that finds `texts` in the table `asked`."""
        with self.facts.database.cursor() as cursor:
            cursor.register("asked", pa.table({"text": pa.array(texts, pa.string())}))
            return cursor.execute(sql).fetchall()
