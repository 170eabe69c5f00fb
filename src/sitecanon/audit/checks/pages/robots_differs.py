"""A page whose robots value is not the one that the rules decide."""

from sitecanon.audit.check import Check, Query

CHECK = Check(
    code="robots-differs",
    severity="error",
    subject="tag",
    title="Robots value that is not the expected one",
    message="The page's robots value is {}.",
    why="A page that the rules keep out of the index may be indexed, or its links treated otherwise.",
    fix="Write the decision's robots value in a meta tag or an X-Robots-Tag header.",
    queries=[
        # A noindex that --staging set aside may hide the one that the rules ask for.
        Query(
            modes={"verify"},
            sql="""
                SELECT file, line, url, robots, expected_robots, offered FROM compared
                WHERE served AND expected_status = 200 AND robots <> expected_robots
                    AND NOT (offered AND noindex_by IS NOT NULL)
                    AND NOT (is_reopened AND NOT offered) AND root_of(key) NOT IN (SELECT root FROM closed_sites)
            """,
            detail="{robots}, and should be {expected_robots}",
            cause="robots",
            indexable="offered",
        ),
    ],
)
