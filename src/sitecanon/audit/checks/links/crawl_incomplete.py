"""A crawl that the default limit on pages ended."""

from sitecanon.audit.check import Check, Query

CHECK = Check(
    code="crawl-incomplete",
    severity="error",
    subject="file",
    title="Crawl that stopped before the end of the site",
    message="The crawl stopped at the default limit of {} URLs, and the site has more.",
    why="The other pages were not checked, so a report without errors would say nothing of them.",
    fix="Pass --max-pages with a number above the site's size. A limit that you give is only noted.",
    queries=[
        Query(
            modes={"crawl"},
            sql="SELECT first_home AS url, default_limit FROM link_crawl WHERE default_limit IS NOT NULL",
            detail="{default_limit:,}",
        ),
    ],
)
