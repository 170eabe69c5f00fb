"""An hreflang link whose code Google does not know, or that has none."""

from sitecanon.audit.check import SITEMAP_MODES, Check, Query, defects
from sitecanon.formats.sitemap.records import DefectKind

CHECK = Check(
    code="hreflang-invalid-code",
    severity="error",
    subject="tag",
    title="Invalid hreflang code",
    message="The code is not valid: {}",
    why="Google ignores a link whose code it does not know.",
    fix="Use an ISO 639-1 language, with an optional script and ISO 3166-1 country, or x-default.",
    queries=[
        Query(
            modes=SITEMAP_MODES,
            sql="""
                SELECT DISTINCT file, line, url, code AS target, code AS hreflang, fault
                FROM suspect_links JOIN hreflang_codes USING (code) JOIN suspect_pages USING (link_set)
                WHERE fault IS NOT NULL
            """,
            detail="{fault}",
            cause="target",
        ),
        Query(
            modes=SITEMAP_MODES,
            sql=defects(DefectKind.NO_HREFLANG),
            detail='the link to "{detail}" has no hreflang attribute.',
        ),
    ],
)
