"""A root or an extension with the wrong XML namespace."""

from sitecanon.audit.check import SITEMAP_MODES, Check, Query, defects
from sitecanon.formats.sitemap.records import DefectKind

CHECK = Check(
    code="wrong-namespace",
    severity="error",
    subject="file",
    title="Sitemap with a wrong XML namespace",
    message="The namespace is wrong: {}.",
    why="A namespace is a name, not a link. With https or another version, the elements are unknown to a crawler.",
    fix="Copy the namespace exactly.",
    queries=[Query(modes=SITEMAP_MODES, sql=defects(DefectKind.NAMESPACE), detail="{detail}")],
)
