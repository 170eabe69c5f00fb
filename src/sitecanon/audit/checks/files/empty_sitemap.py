"""A file without entries."""

from sitecanon.audit.check import SITEMAP_MODES, Check, Query

CHECK = Check(
    code="empty-sitemap",
    severity="error",
    subject="file",
    title="Empty sitemap",
    message="The file lists nothing.",
    why="A file without entries is invalid, and is often the trace of a failed export.",
    fix="Leave the file out of the index until it has entries.",
    queries=[Query(modes=SITEMAP_MODES, sql="SELECT file FROM sitemaps WHERE is_whole AND entry_count = 0")],
)
