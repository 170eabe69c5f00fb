"""A page that is offered for indexing, and says noindex."""

from sitecanon.audit.check import PAGE_MODES, Check, Query
from sitecanon.audit.phrases import noindex_carrier

_CARRIER = "CASE WHEN is_noindex_added THEN 'script' WHEN noindex_by LIKE 'meta%' THEN 'meta tag' ELSE 'header' END"

CHECK = Check(
    code="url-noindex",
    severity="error",
    subject="tag",
    title="Page that should be indexed and says noindex",
    message="The page is marked noindex by {}.",
    why="Search engines drop a page that says noindex, even if a sitemap lists it.",
    fix="If the page should be indexed, remove the noindex. If not, remove its entry from the sitemap.",
    queries=[
        Query(
            modes=PAGE_MODES,
            sql="""
                SELECT file, line, url, noindex_by, is_noindex_added
                FROM compared
                WHERE served AND offered AND noindex_by IS NOT NULL
                    AND root_of(key) NOT IN (SELECT root FROM closed_sites)
            """,
            detail=lambda values: "a script" if values["is_noindex_added"] else noindex_carrier(values),
            cause="url",
            pattern=_CARRIER,
        ),
        Query(
            modes={"crawl"},
            sql="SELECT url, noindex_by FROM lone_homes WHERE problem = 'noindex'",
            detail=noindex_carrier,
        ),
    ],
)
