"""An entry whose URL is longer than the protocol allows."""

from sitecanon.audit.check import SITEMAP_MODES, Check, Query
from sitecanon.urls.listed import MAX_URL_LENGTH

CHECK = Check(
    code="loc-too-long",
    severity="error",
    subject="loc",
    title="Overlong URL in the sitemap",
    message="The address has {} characters.",
    why=f"The protocol allows {MAX_URL_LENGTH:,}.",
    fix="Give the page a shorter address.",
    queries=[
        Query(
            modes=SITEMAP_MODES,
            sql=f"""
                SELECT file, line, clipped(loc) AS url, length(loc) AS characters
                FROM locs WHERE strlen(loc) > {MAX_URL_LENGTH} AND characters > {MAX_URL_LENGTH}
            """,
            detail="{characters:,}",
        ),
    ],
)
