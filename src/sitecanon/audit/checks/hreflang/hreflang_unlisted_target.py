"""An hreflang link to a page that no sitemap lists."""

from sitecanon.audit.check import SITEMAP_MODES, Check, Query

# A target that was requested, and cannot be indexed, is hreflang-target-unusable.
_UNLISTED_TARGETS = """
SELECT file, line, url, href AS target, code AS hreflang FROM unlisted_pairs
WHERE is_on_listed_host AND href NOT IN (SELECT url FROM unusable_pages) AND NOT is_excluded(href)
"""

CHECK = Check(
    code="hreflang-unlisted-target",
    severity="error",
    subject="tag",
    title="Language version that no sitemap lists",
    message="The alternate {} is not among the pages to be indexed.",
    why="It cannot link back: it has no sitemap entry.",
    fix="Point the link at the page's final address, list that page, or drop the link. Check all sitemaps together.",
    queries=[Query(modes=SITEMAP_MODES, sql=_UNLISTED_TARGETS, detail="{target}", cause="target", pattern="hreflang")],
)
