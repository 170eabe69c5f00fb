"""A sitemap that is named, and is not there."""

from sitecanon.audit.check import ALIKE, PAGE_MODES, SITEMAP_MODES, Check, Query

CHECK = Check(
    code="missing-sitemap",
    severity="error",
    subject="file",
    title="Missing sitemap",
    message="The sitemap is missing: {}.",
    why="A crawler learns nothing of the URLs that the file should list.",
    fix="Publish the file, or remove the line or the index entry that names it.",
    queries=[
        Query(
            modes=SITEMAP_MODES | PAGE_MODES,
            sql="SELECT file, line, url, reason FROM fetch_failures WHERE cause = 'missing'",
            detail="{reason}",
            cause="url",
            pattern=ALIKE,
        ),
    ],
)
