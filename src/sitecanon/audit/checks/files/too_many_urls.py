"""A file with more entries than the protocol allows."""

from sitecanon.audit.check import SITEMAP_MODES, Check, Query
from sitecanon.formats.sitemap import limits

CHECK = Check(
    code="too-many-urls",
    severity="error",
    subject="file",
    title="Sitemap with too many URLs",
    message="The file has {} entries.",
    why=f"A crawler may refuse a file with more than {limits.MAX_URLS:,}.",
    fix="Split the file, and name the parts in an index.",
    queries=[
        Query(
            modes=SITEMAP_MODES,
            sql=f"SELECT file, entry_count FROM sitemaps WHERE entry_count > {limits.MAX_URLS} AND NOT is_table",
            detail="{entry_count:,}",
        ),
    ],
)
