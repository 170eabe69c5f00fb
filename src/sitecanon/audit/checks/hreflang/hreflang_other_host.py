"""An hreflang link to a host of which nothing is known."""

from sitecanon.audit.check import SITEMAP_MODES, Check, Query

CHECK = Check(
    code="hreflang-other-host",
    severity="warning",
    subject="tag",
    title="Language version on a host that was not checked",
    message="The alternate {} is on a host that these files do not list.",
    why="That is allowed, but the link back could not be confirmed.",
    fix="Check that host's sitemaps in the same command.",
    queries=[
        Query(
            modes=SITEMAP_MODES,
            sql="""
                SELECT file, line, url, href AS target, code AS hreflang
                FROM unlisted_pairs WHERE NOT is_on_listed_host AND NOT leads_to_local_host
            """,
            detail="{target}",
            cause="root_of(target)",
        ),
    ],
)
