"""An indexable page that the crawl found, and that no sitemap lists."""

from sitecanon.audit.check import Check, Query

_UNLISTED_PAGES = """
WITH unlisted AS (
    SELECT id, url FROM pages
    WHERE indexable AND is_html AND NOT listed AND soft_404 IS NULL AND in_scope(url)
        AND url NOT IN (SELECT unnest([url, original]) FROM duplicates)),
linked AS (
    SELECT target AS id, min(pages.url) AS linked_from
    FROM links SEMI JOIN unlisted ON unlisted.id = target JOIN pages ON pages.id = source GROUP BY target)
SELECT url, linked_from FROM unlisted LEFT JOIN linked USING (id)
"""

CHECK = Check(
    code="page-not-listed",
    severity="warning",
    subject="page",
    title="Page missing from the sitemap",
    message="The page is indexable, and no sitemap lists it{}.",
    why="Crawlers find it only by links, and learn later that it has changed.",
    fix="Add it to the sitemap. If it should not be indexed, give it a noindex or a canonical.",
    queries=[
        Query(
            modes={"crawl"},
            sql=_UNLISTED_PAGES,
            detail=lambda values: f". It is linked from {values['linked_from']}" if values["linked_from"] else "",
        ),
    ],
)
