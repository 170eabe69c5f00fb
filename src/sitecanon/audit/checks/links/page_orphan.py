"""A listed page that no link leads to, in a crawl that followed every link."""

from sitecanon.audit.check import Check, Query

# A link to an alias, or to a URL that redirects, leads to the page too.
# If a home page is a shell, its links were not seen, so no page is called an orphan.
_ORPHANS = """
WITH indirect AS (
    SELECT id, coalesce(other_canonical, end_url) AS page FROM destinations WHERE page <> url),
reached AS (
    SELECT page FROM links JOIN indirect ON indirect.id = target JOIN pages ON pages.id = source
    WHERE pages.url <> page
    UNION
    SELECT page FROM indirect JOIN pages USING (id) WHERE depth = 0)
SELECT file, line, url FROM compared
WHERE listed AND indexable AND inbound = 0 AND depth IS NULL AND in_scope(key) AND key NOT IN (FROM reached)
    AND (SELECT is_complete FROM link_crawl) AND NOT EXISTS (FROM closed_sites)
    AND NOT EXISTS (FROM pages WHERE depth = 0 AND is_shell)
"""

CHECK = Check(
    code="page-orphan",
    severity="warning",
    subject="page",
    title="Page that no link leads to",
    message="No other page links to this listed page.",
    why="A page that only a sitemap names is crawled less, and visitors cannot reach it.",
    fix="Link to it from a related page, or remove the entry from the sitemap.",
    queries=[
        Query(modes={"crawl"}, sql=_ORPHANS),
    ],
)
