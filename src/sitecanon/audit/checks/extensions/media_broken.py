"""An image or a video thumbnail of a sitemap that does not answer."""

from sitecanon.audit.check import ALIKE, SITE_MODES, Check, Query

_BROKEN = """
SELECT DISTINCT file, line, page AS url, media.url AS target, kind, reason FROM media JOIN media_faults USING (url)
"""

CHECK = Check(
    code="media-broken",
    severity="warning",
    subject="entry",
    title="Broken image in the sitemap",
    message="The {}.",
    why="Google cannot show the image, and does not index a video without its thumbnail.",
    fix="Restore the file, or correct its URL in the sitemap.",
    queries=[
        Query(
            modes=SITE_MODES,
            sql=_BROKEN,
            detail="{kind} {target} cannot be fetched: {reason}",
            cause="target",
            pattern=ALIKE,
        )
    ],
)
