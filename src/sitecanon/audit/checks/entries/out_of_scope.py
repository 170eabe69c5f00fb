"""URLs outside the host or folder that their sitemap or index may speak for."""

from sitecanon.audit.check import SITEMAP_MODES, Check, Query

_ENTRIES_OUTSIDE = """
WITH outside AS (
    SELECT scope, count(*) AS urls,
        min(struct_pack(file, line, url := coalesce(written, url))) AS first
    FROM entries JOIN sitemaps USING (file) WHERE absolute AND NOT starts_with(url, scope) GROUP BY scope)
SELECT first.file, first.line, first.url, urls, scope FROM outside
"""

CHECK = Check(
    code="out-of-scope",
    severity="warning",
    subject="file",
    title="URLs outside their sitemap's scope",
    message="Addresses lie outside the sitemap's scope: {}.",
    why="A sitemap or index covers only its own scheme, host and folder, unless submitted in Search Console.",
    fix="Move the file to the root of the host that it lists, or submit it there.",
    queries=[
        Query(
            modes=SITEMAP_MODES,
            sql=_ENTRIES_OUTSIDE,
            detail="{urls:,} not under {scope}",
            cause="scope",
            pages="urls",
        ),
        Query(
            modes=SITEMAP_MODES,
            sql="SELECT file, line, clipped(loc) AS url, left_folder FROM index_links WHERE left_folder IS NOT NULL",
            detail="the sitemap is not under {left_folder}",
            cause="left_folder",
        ),
    ],
)
