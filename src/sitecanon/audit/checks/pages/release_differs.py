"""A served sitemap or robots.txt that is not the published release's."""

from sitecanon.audit.check import ALIKE, Check, Query, Values
from sitecanon.audit.phrases import robots_absence


def _describe_robots(values: Values) -> str:
    difference = "the release is closed, but Googlebot may crawl the site"
    if values["differing_agent"] is not None:
        difference = f"it has other rules for {values['differing_agent']}"
    return f": {difference}{robots_absence(values)}"


CHECK = Check(
    code="release-differs",
    severity="error",
    subject="file",
    title="Served file that is not the published one",
    message="The served file is not the published release's{}.",
    why="The web server reads another folder, or a cache holds an older release.",
    fix="Point the server at the release's folder for that host, and purge the cache.",
    queries=[
        Query(
            modes={"verify"},
            sql="SELECT file, url FROM served_sitemaps WHERE NOT is_published",
            cause="url",
            pattern=ALIKE,
            pages="urls_in(file)",
        ),
        Query(
            modes={"verify"},
            sql="""
                SELECT url, differing_agent, status AS robots_status
                FROM served_robots ANTI JOIN closures ON root = root_of(url) AND carrier = 'robots.txt'
                WHERE opens_closed_site OR differing_agent IS NOT NULL
            """,
            detail=_describe_robots,
            cause="url",
        ),
    ],
)
