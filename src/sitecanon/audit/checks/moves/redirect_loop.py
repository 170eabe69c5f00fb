"""Redirects that repeat a URL, or that go on for longer than Googlebot follows them."""

from sitecanon.audit.check import ALIKE, Check, Query
from sitecanon.audit.phrases import redirect_steps

CHECK = Check(
    code="redirect-loop",
    severity="error",
    subject="page",
    title="Redirect that never ends",
    message="The redirects never end: {}.",
    why="Neither visitors nor crawlers reach a page. Googlebot gives up after 10 steps.",
    fix="Remove the redirect rule that leads back.",
    queries=[
        Query(
            modes={"crawl"},
            sql="""
                SELECT url, chain, statuses, head
                FROM destinations JOIN redirect_heads USING (url) WHERE loops AND is_entered
            """,
            detail=redirect_steps,
            cause="head",
        ),
        Query(
            modes={"moved"},
            sql="SELECT file, line, url, chain, statuses FROM moves WHERE loops",
            detail=redirect_steps,
            cause="url",
            pattern=ALIKE,
        ),
    ],
)
