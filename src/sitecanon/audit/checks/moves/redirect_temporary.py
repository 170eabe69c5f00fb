"""An old URL whose redirect is not permanent at every step."""

from sitecanon.audit.check import Check, Query
from sitecanon.audit.phrases import redirect_steps

CHECK = Check(
    code="redirect-temporary",
    severity="warning",
    subject="page",
    title="Temporary redirect for a moved page",
    message="The redirect is temporary: {}.",
    why="Google may keep the old address in its index.",
    fix="Answer 301 or 308 for a page that has moved for good.",
    queries=[
        Query(
            modes={"moved"},
            sql="""
                SELECT file, line, url, end_url AS target, chain, statuses
                FROM moves WHERE NOT permanent AND NOT loops
            """,
            detail=redirect_steps,
        ),
    ],
)
