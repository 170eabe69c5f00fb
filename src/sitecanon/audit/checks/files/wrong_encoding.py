"""A file that is not UTF-8."""

from sitecanon.audit.check import SITEMAP_MODES, Check, Query, defects
from sitecanon.formats.sitemap.records import DefectKind

CHECK = Check(
    code="wrong-encoding",
    severity="error",
    subject="file",
    title="Sitemap that is not UTF-8",
    message="The file's encoding is {}, not UTF-8.",
    why="The protocol allows only UTF-8.",
    fix="Save the file as UTF-8, and say so in its XML declaration.",
    queries=[Query(modes=SITEMAP_MODES, sql=defects(DefectKind.ENCODING), detail="{detail}")],
)
