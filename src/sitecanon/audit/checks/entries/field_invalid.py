"""An element or a value that the protocol does not allow."""

from sitecanon.audit.check import SITEMAP_MODES, Check, Query, defects
from sitecanon.formats.sitemap.records import DefectKind

CHECK = Check(
    code="field-invalid",
    severity="warning",
    subject="entry",
    title="Sitemap entry with an invalid field",
    message="The entry has {}.",
    why="A crawler passes over what the protocol does not allow, and a strict one may refuse the file.",
    fix="Spell names as the protocol does, and give loc and lastmod once. Priority and changefreq can go.",
    queries=[Query(modes=SITEMAP_MODES, sql=defects(DefectKind.FIELD), detail="{detail}")],
)
