"""A file that is not well-formed XML, or whose compression is damaged."""

from sitecanon.audit.check import SITEMAP_MODES, Check, Query, defects
from sitecanon.formats.sitemap.records import DefectKind

CHECK = Check(
    code="xml-malformed",
    severity="error",
    subject="file",
    title="Malformed sitemap",
    message="The file is malformed: {}.",
    why="A crawler stops at the fault or drops the whole file. A cut-off file looks like deleted pages.",
    fix="Correct it at that line, in the template or program that writes the file.",
    queries=[Query(modes=SITEMAP_MODES, sql=defects(DefectKind.MALFORMED), detail="{detail}")],
)
