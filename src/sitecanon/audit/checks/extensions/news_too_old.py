"""A news entry that is more than two days old."""

from sitecanon.audit.check import SITEMAP_MODES, Check, Query

CHECK = Check(
    code="news-too-old",
    severity="warning",
    subject="loc",
    title="Old article in a news sitemap",
    message="The article is from {}.",
    why="A news sitemap should hold only the last two days.",
    fix="Rebuild the sitemap more often, and drop the news element from older entries.",
    queries=[
        # A bare date may mean any time up to 50 hours after its earliest.
        Query(
            modes=SITEMAP_MODES,
            sql="""
                SELECT file, line, clipped(loc) AS url, published FROM news, audit
                WHERE (now - earliest_moment(published)) / 3600 > 48 + if(contains(published, 'T'), 0, 50)
            """,
            detail="{published}",
        ),
    ],
)
