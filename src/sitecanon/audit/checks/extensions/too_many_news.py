"""A file with more news entries than Google allows."""

from sitecanon.audit.check import SITEMAP_MODES, Check, Query
from sitecanon.formats.sitemap import limits

CHECK = Check(
    code="too-many-news",
    severity="error",
    subject="file",
    title="Sitemap with too many news entries",
    message="The file has {} news entries.",
    why=f"Google allows {limits.MAX_NEWS:,} in a file.",
    fix="Split the file.",
    queries=[
        Query(
            modes=SITEMAP_MODES,
            sql=f"SELECT file, count(*) AS articles FROM news GROUP BY file HAVING articles > {limits.MAX_NEWS}",
            detail="{articles:,}",
        ),
    ],
)
