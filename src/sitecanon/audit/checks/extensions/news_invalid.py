"""A news entry that lacks a field."""

from sitecanon.audit.check import SITEMAP_MODES, Check, Query, defects
from sitecanon.formats.sitemap.records import DefectKind

CHECK = Check(
    code="news-invalid",
    severity="error",
    subject="entry",
    title="Incomplete news entry",
    message="A news entry {}.",
    why="Google News drops an incomplete entry.",
    fix="Give the publication's name and language, the publication date and the title.",
    queries=[Query(modes=SITEMAP_MODES, sql=defects(DefectKind.NEWS), detail="{detail}")],
)
