"""An hreflang link to a page that is not to be indexed."""

from sitecanon.audit.check import SITEMAP_MODES, Check, Query, Values

# A language chooser may well redirect, so an x-default counts only where it is missing.
_UNUSABLE_TARGETS = """
WITH unusable AS (
    SELECT url AS href, redirect, status, noindex_by, rule, canonical
    FROM pages FULL JOIN forbidden USING (url)
    WHERE (status IS NOT NULL AND NOT indexable) OR rule IS NOT NULL)
SELECT file, line, url, href AS target, min(code) AS hreflang, unusable.* EXCLUDE (href)
FROM compared JOIN page_alternates USING (link_set) JOIN unusable USING (href)
WHERE indexable AND (unusable.status >= 400 OR lower(code) <> 'x-default')
GROUP BY ALL
"""


def _why_unusable(values: Values) -> str:
    if values["redirect"]:
        return f"it redirects to {values['redirect']}"
    if values["status"] not in (None, 200):
        return f"it answers {values['status']}"
    if values["noindex_by"]:
        return "it is noindex"
    return "robots.txt forbids it" if values["rule"] else f"its canonical is {values['canonical']}"


CHECK = Check(
    code="hreflang-unlisted-target",
    severity="error",
    message="The alternate {} is not among the pages to be indexed.",
    why="It cannot link back: it has no sitemap entry, or it is missing, redirected or noindex.",
    fix="Point the link at the page's final address, list that page, or drop the link. Check all sitemaps together.",
    queries=[
        Query(
            modes=SITEMAP_MODES,
            sql="""
                SELECT file, line, url, href AS target, code AS hreflang
                FROM unlisted_pairs WHERE is_on_listed_host
            """,
            detail="{target}",
        ),
        Query(
            modes={"live", "crawl"},
            sql=_UNUSABLE_TARGETS,
            detail=lambda values: f"{values['target']} ({_why_unusable(values)})",
        ),
    ],
)
