"""Versions of a page that link to each other, but not to the same others."""

from sitecanon.audit.check import SITEMAP_MODES, Check, Query

CHECK = Check(
    code="hreflang-set-differs",
    severity="warning",
    subject="tag",
    title="Language versions with different hreflang links",
    message="The alternate {} has a different set of links.",
    why="Google joins the versions that link to each other, and leaves the others out.",
    fix="Give every version the same full set of links.",
    queries=[
        Query(
            modes=SITEMAP_MODES,
            sql="""
                SELECT file, line, url, arg_min(code, href) AS hreflang, min(href) AS alternate
                FROM followed_pairs WHERE differs AND links_back GROUP BY file, line, url
            """,
            detail="{alternate}",
        ),
    ],
)
