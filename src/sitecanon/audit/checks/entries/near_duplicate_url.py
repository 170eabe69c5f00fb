"""URLs that differ only by a trailing slash, index.html or letter case."""

from sitecanon.audit.check import SITEMAP_MODES, Check, Query

_TWINS = r"""
WITH spellings AS (
    SELECT DISTINCT ON (url) file, line, coalesce(written, url) AS loc,
        regexp_replace(lower(split_part(url, '?', 1)), '/(index\.html?)?$', '')
            || regexp_extract(url, '\?.*') AS page
    FROM possible_duplicates WHERE absolute ORDER BY url, file, line)
SELECT file, line, loc AS url, first(loc) OVER twins AS twin FROM spellings
WINDOW twins AS (PARTITION BY page ORDER BY file, line, loc) QUALIFY row_number() OVER twins > 1
"""

CHECK = Check(
    code="near-duplicate-url",
    severity="warning",
    subject="loc",
    title="URL listed in two spellings",
    message="The address is nearly the same as {}.",
    why="Twins that differ by a trailing slash, index.html or letter case are usually one page, listed twice.",
    fix="List only the canonical spelling.",
    queries=[
        Query(
            modes=SITEMAP_MODES,
            sql=_TWINS,
            detail="{twin}",
        ),
    ],
)
