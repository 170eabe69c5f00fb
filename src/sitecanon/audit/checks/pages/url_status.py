"""A page that answers with another status than the expected one."""

from sitecanon.audit.check import PAGE_MODES, Check, Query
from sitecanon.audit.phrases import expected_response

CHECK = Check(
    code="url-status",
    severity="error",
    subject="page",
    title="Page that answers with the wrong status",
    message="The page answers {}.",
    why="A listed page that fails is not indexed, and a missing page that answers 200 may be.",
    fix="Restore the page, or remove its entry from the sitemap. With a rule file, make the site and rules agree.",
    queries=[
        # A 410 passes for a 404.
        Query(
            modes=PAGE_MODES,
            sql="""
                SELECT file, line, url, status, expected_status, expected_redirect, offered FROM compared
                WHERE redirect IS NULL AND status <> expected_status AND (status, expected_status) <> (410, 404)
            """,
            detail=lambda values: f"{values['status']}, and should answer {expected_response(values)}",
            cause="url",
            pattern="'status ' || status",
            indexable="offered",
        ),
        Query(
            modes={"crawl"},
            sql="SELECT url, end_status FROM lone_homes WHERE problem = 'error'",
            detail="{end_status}, and should answer 200",
        ),
    ],
)
