"""A page that is offered for indexing, and that robots.txt forbids."""

from sitecanon.audit.check import PAGE_MODES, Check, Query

CHECK = Check(
    code="blocked-by-robots",
    severity="error",
    subject="page",
    title="Page that should be indexed and that robots.txt forbids",
    message="robots.txt forbids Googlebot to fetch the page: {}.",
    why="A crawler cannot read a page that it may not fetch.",
    fix="Allow the path in robots.txt, or remove the entry from the sitemap.",
    queries=[
        # Keeping crawlers from aliases and noindex pages is the site's own choice.
        Query(
            modes=PAGE_MODES,
            sql="""
                SELECT file, line, coalesce(written, url) AS url, rule FROM expected JOIN forbidden USING (url)
                WHERE canonical = url AND NOT EXISTS (FROM closed_origins)
                    AND root_of(expected.url) NOT IN (SELECT root FROM closed_sites)
            """,
            detail="{rule}",
            cause="rule_text(rule)",
        ),
        Query(
            modes={"crawl"},
            sql="SELECT url, rule FROM lone_homes WHERE problem = 'forbidden'",
            detail="{rule}",
            cause="rule_text(rule)",
        ),
    ],
)
