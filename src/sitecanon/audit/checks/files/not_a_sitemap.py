"""A file in none of the formats that crawlers read."""

from sitecanon.audit.check import SITEMAP_MODES, Check, Query, defects
from sitecanon.formats.sitemap.records import DefectKind

CHECK = Check(
    code="not-a-sitemap",
    severity="error",
    subject="file",
    title="File that is not a sitemap",
    message="This is not a sitemap: {}.",
    why="Servers often answer an unknown address with an ordinary page and status 200.",
    fix="Serve a urlset, a sitemap index, an RSS or Atom feed, or one URL a line.",
    queries=[
        Query(modes=SITEMAP_MODES, sql=defects(DefectKind.UNKNOWN_FORMAT), detail="{detail}"),
        Query(
            modes={"verify"},
            sql="SELECT file, url FROM included_sitemaps WHERE is_html",
            detail="it is an HTML page",
        ),
    ],
)
