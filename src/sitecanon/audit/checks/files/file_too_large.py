"""A file that is larger than the protocol allows, or than sitecanon reads."""

from sitecanon.audit.check import PAGE_MODES, SITEMAP_MODES, Check, Query, defects
from sitecanon.formats.sitemap import limits
from sitecanon.formats.sitemap.records import DefectKind

CHECK = Check(
    code="file-too-large",
    severity="error",
    subject="file",
    title="File that is too large",
    message="The file is too large: {}.",
    why=f"A crawler may refuse a file of more than {limits.MAX_BYTES:,} bytes before compression.",
    fix="Split by bytes as well as by count. With many hreflang links the byte limit comes first.",
    queries=[
        Query(
            modes=SITEMAP_MODES,
            sql=f"SELECT file, bytes FROM sitemaps WHERE bytes > {limits.MAX_BYTES} AND NOT is_table",
            detail="{bytes:,} bytes before compression",
        ),
        Query(modes=SITEMAP_MODES, sql=defects(DefectKind.OVERSIZED), detail="{detail}"),
        Query(
            modes=SITEMAP_MODES | PAGE_MODES,
            sql="SELECT file, line, url, reason FROM fetch_failures WHERE cause = 'too_large'",
            detail="{reason}",
        ),
    ],
)
