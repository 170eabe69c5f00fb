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
    fix="Make the URL answer as it should. If the page is meant to be gone, remove it from the sitemap.",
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
            pattern="status || ' in place of ' || expected_status",
            indexable="offered",
        ),
        Query(
            modes={"crawl"},
            sql="SELECT url, end_status FROM lone_homes WHERE problem = 'error'",
            detail="{end_status}, and should answer 200",
        ),
    ],
)
