"""An entry whose lastmod is no date."""

from sitecanon.audit.check import SITEMAP_MODES, Check, Query

CHECK = Check(
    code="lastmod-invalid",
    severity="error",
    subject="entry",
    title="Unreadable date in the sitemap",
    message='The date "{}" cannot be read.',
    why="Crawlers ignore it, and cannot tell that the page changed.",
    fix="Write 2026-03-14, or 2026-03-14T09:12:00+08:00. Leave it out where it is unknown.",
    queries=[
        Query(
            modes=SITEMAP_MODES,
            sql="""
                SELECT file, line, clipped(loc) AS url, clipped(lastmod) AS lastmod
                FROM unusual_dates WHERE moment IS NULL
            """,
            detail="{lastmod}",
        ),
    ],
)
