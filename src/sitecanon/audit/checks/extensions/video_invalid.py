"""A video that lacks a field, or has one out of range."""

from sitecanon.audit.check import SITEMAP_MODES, Check, Query, defects
from sitecanon.formats.sitemap.records import DefectKind

CHECK = Check(
    code="video-invalid",
    severity="error",
    subject="entry",
    title="Invalid video in the sitemap",
    message="A video {}.",
    why="Google drops a video entry that is incomplete or out of range.",
    fix="Give a thumbnail, a title, a description, and a content or player URL that is not the page's own.",
    queries=[Query(modes=SITEMAP_MODES, sql=defects(DefectKind.VIDEO), detail="{detail}")],
)
