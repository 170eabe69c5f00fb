"""An image without an absolute URL."""

from sitecanon.audit.check import SITEMAP_MODES, Check, Query, defects
from sitecanon.formats.sitemap.records import DefectKind

CHECK = Check(
    code="image-invalid",
    severity="error",
    subject="entry",
    title="Invalid image in the sitemap",
    message="An image {}.",
    why="Google cannot fetch the image.",
    fix="Give each image an absolute URL in image:loc.",
    queries=[Query(modes=SITEMAP_MODES, sql=defects(DefectKind.IMAGE), detail="{detail}")],
)
