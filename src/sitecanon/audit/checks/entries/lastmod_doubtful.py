"""An entry whose lastmod is a date, but probably a placeholder, or in a form that some readers refuse."""

from sitecanon.audit.check import SITEMAP_MODES, Check, Query
from sitecanon.formats.sitemap.dates import STANDARD_DATE
from sitecanon.quoting import literal

_FIRST_YEAR = 1990

CHECK = Check(
    code="lastmod-doubtful",
    severity="warning",
    subject="entry",
    title="Doubtful date in the sitemap",
    message="The date {}.",
    why="A crawler may ignore it, and Google uses lastmod only while it proves accurate.",
    fix="Write a whole date, or a time with seconds and a zone. Leave it out where it is unknown.",
    queries=[
        Query(
            modes=SITEMAP_MODES,
            sql=f"""
                SELECT file, line, clipped(loc) AS url, lastmod
                FROM unusual_dates WHERE moment IS NOT NULL AND lastmod < '{_FIRST_YEAR}'
            """,
            detail='"{lastmod}" is older than the web, so it probably stands for a missing value',
        ),
        Query(
            modes=SITEMAP_MODES,
            sql=f"""
                SELECT file, line, clipped(loc) AS url, lastmod FROM unusual_dates
                WHERE moment IS NOT NULL AND lastmod >= '{_FIRST_YEAR}'
                    AND NOT regexp_full_match(lastmod, {literal(STANDARD_DATE)})
            """,
            detail='"{lastmod}" is in a form that not every reader accepts',
        ),
    ],
)
