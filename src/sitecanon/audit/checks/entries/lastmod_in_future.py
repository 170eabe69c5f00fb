"""An entry whose lastmod has not yet come."""

from sitecanon.audit.check import SITEMAP_MODES, Check, Query

_CLOCK_SKEW_SECONDS = 300

CHECK = Check(
    code="lastmod-in-future",
    severity="warning",
    subject="entry",
    title="Future date in the sitemap",
    message='The date "{}" is in the future.',
    why="Google uses lastmod only while it proves accurate.",
    fix="Check the time zone, and use the time of the last edit, not of a planned one.",
    queries=[
        Query(
            modes=SITEMAP_MODES,
            sql=f"""
                SELECT file, line, clipped(loc) AS url, lastmod
                FROM unusual_dates, audit WHERE moment > now + {_CLOCK_SKEW_SECONDS}
            """,
            detail="{lastmod}",
        ),
    ],
)
