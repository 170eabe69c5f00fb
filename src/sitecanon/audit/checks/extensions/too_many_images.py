"""An entry with more images than Google allows."""

from sitecanon.audit.check import SITEMAP_MODES, Check, Query, defects
from sitecanon.formats.sitemap import limits
from sitecanon.formats.sitemap.records import DefectKind

CHECK = Check(
    code="too-many-images",
    severity="error",
    subject="entry",
    title="Sitemap entry with too many images",
    message="The entry has {} images.",
    why=f"Google allows {limits.MAX_IMAGES:,} for a page.",
    fix="List only the images that matter.",
    queries=[Query(modes=SITEMAP_MODES, sql=defects(DefectKind.IMAGE_COUNT), detail="{detail}")],
)
