"""An entry without a URL."""

from sitecanon.audit.check import SITEMAP_MODES, Check, Query, defects
from sitecanon.formats.sitemap.records import DefectKind

CHECK = Check(
    code="loc-missing",
    severity="error",
    subject="loc",
    title="Sitemap entry without a URL",
    message="The entry has no address.",
    why="An entry without one says nothing.",
    fix="Put the page's URL in a loc element.",
    queries=[Query(modes=SITEMAP_MODES, sql=defects(DefectKind.NO_LOC))],
)
