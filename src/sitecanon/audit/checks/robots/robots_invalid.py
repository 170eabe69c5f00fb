"""A line of robots.txt that Google ignores or misreads."""

from sitecanon.audit.check import PAGE_MODES, SITEMAP_MODES, Check, Query

CHECK = Check(
    code="robots-invalid",
    severity="warning",
    subject="file",
    title="Invalid line in robots.txt",
    message="{}.",
    why="Google ignores the line, or reads it otherwise than its author probably meant.",
    fix="Keep to User-agent, Allow, Disallow and Sitemap lines. Paths start with /, and sitemaps with https://.",
    queries=[
        Query(
            modes=SITEMAP_MODES | PAGE_MODES,
            sql="SELECT file, line, url, warning AS target FROM robots_warnings",
            detail="{target}",
            cause="url",
        ),
    ],
)
