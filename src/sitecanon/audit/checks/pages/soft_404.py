"""A page that answers 200, and looks like a missing one."""

from sitecanon.audit.check import SITE_MODES, Check, Query

_EVIDENCE = {"empty": "it is empty", "error_page": "it is the site's error page"}

CHECK = Check(
    code="soft-404",
    severity="warning",
    subject="page",
    title="Missing page that answers 200",
    message="The page answers 200, but {}.",
    why="Google takes it for a missing page, and spends its crawl on more like it.",
    fix="Answer 404 or 410 for a page that does not exist, and stop listing it. Otherwise restore its content.",
    queries=[
        # For `verify` the rules give the status, so a page that should be missing is url-status.
        Query(
            modes=SITE_MODES,
            sql="""
                SELECT file, line, url, soft_404 FROM compared
                WHERE open_to_indexing AND soft_404 IS NOT NULL
            """,
            detail=lambda values: _EVIDENCE[values["soft_404"]],
        ),
    ],
)
