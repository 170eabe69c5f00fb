"""A sitemap that robots.txt forbids."""

from sitecanon.audit.check import ALIKE, PAGE_MODES, SITEMAP_MODES, Check, Query

_FORBIDDEN = """
SELECT file, url, rule FROM forbidden_sitemaps
WHERE root_of(url) NOT IN (SELECT root FROM closed_sites WHERE carrier = 'robots.txt')
"""

CHECK = Check(
    code="sitemap-blocked",
    severity="error",
    subject="file",
    title="Sitemap that robots.txt forbids",
    message="robots.txt forbids Googlebot to fetch the sitemap: {}.",
    why="Google does not read a sitemap that it may not fetch, even one that was submitted.",
    fix="Narrow that rule, or add an Allow line for the sitemap's path.",
    queries=[
        Query(
            modes=SITEMAP_MODES | PAGE_MODES,
            sql=_FORBIDDEN,
            detail="{rule}",
            cause="url",
            pattern=ALIKE,
            pages="urls_in(file)",
        )
    ],
)
