"""An hreflang link with a relative URL."""

from sitecanon.audit.check import PAGE_MODES, SITEMAP_MODES, Check, Query

CHECK = Check(
    code="hreflang-not-absolute",
    severity="error",
    subject="tag",
    title="Relative hreflang link",
    message='The alternate "{}" is not an absolute URL.',
    why="Google ignores a relative alternate.",
    fix="Start it with the scheme and host.",
    queries=[
        Query(
            modes=SITEMAP_MODES,
            sql="""
                SELECT DISTINCT file, line, url, href AS target, code AS hreflang
                FROM (FROM suspect_links WHERE NOT absolute) JOIN suspect_pages USING (link_set)
            """,
            detail="{target}",
        ),
        Query(
            modes=PAGE_MODES,
            sql="""
                SELECT DISTINCT file, line, url, href AS target
                FROM compared, unnest(relative_alternates) AS written(href) WHERE open_to_indexing
            """,
            detail="{target}",
        ),
    ],
)
