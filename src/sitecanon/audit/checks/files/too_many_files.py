"""A set with more files than one audit reads."""

from sitecanon.audit.check import SITEMAP_MODES, Check, Query
from sitecanon.formats.sitemap import limits

CHECK = Check(
    code="too-many-files",
    severity="error",
    subject="file",
    title="More sitemaps than one check reads",
    message="{} more files were not read.",
    why=f"One check reads at most {limits.FILES:,} files, so the result is incomplete.",
    fix="Check the indexes one at a time.",
    queries=[Query(modes=SITEMAP_MODES, sql="SELECT files FROM skipped_sitemaps", detail="{files:,}")],
)
