"""An index that names another index."""

from sitecanon.audit.check import SITEMAP_MODES, Check, Query

CHECK = Check(
    code="nested-index",
    severity="error",
    subject="file",
    title="Sitemap index inside an index",
    message="The index names an index: {}.",
    why="Google does not read an index inside an index.",
    fix="Name the sitemaps themselves in one index, or submit each index on its own.",
    queries=[
        Query(
            modes=SITEMAP_MODES,
            sql="""
                SELECT link.file, line, clipped(loc) AS url, name, child = link.file AS is_itself
                FROM index_links link JOIN sitemaps ON sitemaps.file = child JOIN files ON files.file = child
                WHERE is_index
            """,
            detail=lambda values: "itself" if values["is_itself"] else values["name"],
        ),
        Query(
            modes={"verify"},
            sql="SELECT file, url, url AS name FROM included_sitemaps WHERE is_index",
            detail="{name}. List its own sitemaps under sitemap.include",
        ),
    ],
)
