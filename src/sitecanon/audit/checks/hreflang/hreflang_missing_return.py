"""An hreflang link whose target does not link back."""

from sitecanon.audit.check import SITEMAP_MODES, Check, Query

CHECK = Check(
    code="hreflang-missing-return",
    severity="error",
    subject="tag",
    title="Language version that does not link back",
    message="The alternate {} does not link back.",
    why="Google ignores a pair of pages unless each names the other.",
    fix="Give every version the same full set of links.",
    queries=[
        Query(
            modes=SITEMAP_MODES,
            sql="""
                SELECT DISTINCT file, line, url, href AS target, code AS hreflang
                FROM followed_pairs WHERE NOT links_back
            """,
            detail="{target}",
            cause="target",
            pattern="hreflang",
        ),
    ],
)
