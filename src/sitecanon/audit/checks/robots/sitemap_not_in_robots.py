"""A sitemap that the host's robots.txt does not lead to."""

from sitecanon.audit.check import PAGE_MODES, SITEMAP_MODES, Check, Query, Values
from sitecanon.audit.phrases import robots_absence

# A robots.txt that closes the site stands in for the real one, and has no use for a sitemap.
_UNDECLARED = """
SELECT robots_url AS url, sitemap AS target, robots_status
FROM undeclared_sitemaps ANTI JOIN closures ON root = root_of(robots_url) AND carrier = 'robots.txt'
"""


def _describe(values: Values) -> str:
    sitemap = values["target"]
    return (sitemap.partition("?")[0] if sitemap else "any sitemap") + robots_absence(values)  # A query may be secret.


CHECK = Check(
    code="sitemap-not-in-robots",
    severity="error",
    subject="file",
    title="Sitemap missing from robots.txt",
    message="robots.txt does not declare {}.",
    why="A crawler finds the sitemap only where someone has submitted it.",
    fix="Add a Sitemap: line with the sitemap's absolute URL. If the site has no sitemap, publish one first.",
    queries=[
        Query(
            modes=SITEMAP_MODES | PAGE_MODES, sql=f"{_UNDECLARED} WHERE NOT is_optional", detail=_describe, cause="url"
        ),
        Query(
            modes=SITEMAP_MODES | PAGE_MODES,
            severity="warning",
            sql=f"{_UNDECLARED} WHERE is_optional",
            detail=_describe,
            cause="url",
        ),
    ],
)
