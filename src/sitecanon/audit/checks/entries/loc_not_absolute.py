"""An entry whose URL is relative, or is no http(s) URL."""

from sitecanon.audit.check import SITEMAP_MODES, Check, Query

CHECK = Check(
    code="loc-not-absolute",
    severity="error",
    subject="loc",
    title="Relative URL in the sitemap",
    message="The address is not an absolute http or https URL.",
    why="Crawlers do not resolve relative addresses in a sitemap.",
    fix="Start it with the scheme and host. In a site generator, set the base URL.",
    queries=[Query(modes=SITEMAP_MODES, sql="SELECT file, line, clipped(loc) AS url FROM locs WHERE NOT absolute")],
)
