"""A URL of the release that the rules would no longer list."""

from sitecanon.audit.check import Check, Query

CHECK = Check(
    code="release-stale",
    severity="warning",
    subject="page",
    title="Listed page that has changed since the build",
    message="The release lists the page, and the rules no longer would: {}.",
    why="The data or the rules have changed since the last build.",
    fix="Build again.",
    queries=[
        Query(
            modes={"verify"},
            sql="SELECT file, written AS url, stale_reason FROM expected WHERE stale_reason IS NOT NULL",
            detail="{stale_reason}",
        ),
    ],
)
