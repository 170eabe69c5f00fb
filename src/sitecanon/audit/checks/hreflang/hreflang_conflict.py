"""One hreflang code with several URLs in a page's set."""

from sitecanon.audit.check import SITEMAP_MODES, Check, Query

_CONFLICTS = """
WITH links AS (SELECT *, lower(code) AS language FROM suspect_links),
repeated AS (SELECT link_set, language FROM links GROUP BY ALL HAVING count(*) > 1),
conflicts AS (
    SELECT link_set, language, min(code) AS hreflang, min(href) AS first, max(href) AS last
    FROM links SEMI JOIN repeated USING (link_set, language) GROUP BY ALL HAVING first <> last)
SELECT DISTINCT file, line, url, language AS target, hreflang, first, last
FROM suspect_pages JOIN conflicts USING (link_set)
"""

CHECK = Check(
    code="hreflang-conflict",
    severity="error",
    subject="tag",
    title="hreflang code with several URLs",
    message="One code names several URLs: {}.",
    why="A crawler cannot tell which page serves that language.",
    fix="Keep one URL for each code. A language chooser takes x-default.",
    queries=[
        Query(
            modes=SITEMAP_MODES,
            sql=_CONFLICTS,
            detail="{hreflang} is {first} and {last}",
            cause="target",
        ),
    ],
)
