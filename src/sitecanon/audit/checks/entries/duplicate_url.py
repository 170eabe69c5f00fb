"""A URL that is listed more than once."""

from sitecanon.audit.check import SITEMAP_MODES, Check, Query

# Google asks for recent articles in a news sitemap, though the main one lists them too.
_REPEATED_ENTRIES = """
WITH listings AS (
    SELECT *, row_number() OVER same_url AS nth,
        first(file) OVER same_url AS first_file, first(line) OVER same_url AS first_line
    FROM possible_duplicates
    WINDOW same_url AS (PARTITION BY url, file IN (SELECT file FROM news) ORDER BY file, line, written))
SELECT listings.file, line, coalesce(written, url) AS url, name, first_line
FROM listings JOIN files ON files.file = first_file WHERE nth > 1
"""

CHECK = Check(
    code="duplicate-url",
    severity="warning",
    subject="entry",
    title="URL listed more than once",
    message="The address is already listed at {}.",
    why="Repeats use up the file's limits, and may disagree about dates and alternates.",
    fix="List each URL once.",
    queries=[
        Query(
            modes=SITEMAP_MODES,
            sql=_REPEATED_ENTRIES,
            detail="{name}:{first_line}",
        ),
        Query(
            modes=SITEMAP_MODES,
            sql="""
                SELECT file, line, clipped(loc) AS url, name, repeats_line
                FROM index_links JOIN files USING (file) WHERE repeats_line IS NOT NULL
            """,
            detail="{name}:{repeats_line}",
        ),
    ],
)
