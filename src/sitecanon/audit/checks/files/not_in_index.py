"""A sitemap that lies among an index's files, and that no index names."""

from sitecanon.audit.check import SITEMAP_MODES, Check, Query

CHECK = Check(
    code="not-in-index",
    severity="warning",
    subject="file",
    title="Sitemap that no index names",
    message="No index names this file, so it was not read.",
    why="It lies among an index's files, but crawlers are not led to it. It may be left from an earlier release.",
    fix="Add it to the index if it is current. To check it all the same, name it on the command line.",
    queries=[Query(modes=SITEMAP_MODES, sql="SELECT file FROM unindexed_files")],
)
