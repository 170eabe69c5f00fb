"""A line of a redirect map from which no URL was checked."""

from sitecanon.audit.check import Check, Query

CHECK = Check(
    code="map-rule-unchecked",
    severity="warning",
    subject="file",
    title="Rule of the redirect map that was not checked",
    message="The rule was not checked, because {}.",
    why="The rule may send its URLs to the wrong pages. Those in the old sitemap were checked without a target.",
    fix="Correct the rule, or add plain rows for some of its URLs. For a rule with `*`, give old URLs that match.",
    queries=[
        Query(
            modes={"moved"},
            sql="SELECT file, line, line::VARCHAR AS target, reason FROM unchecked_map_rules",
            detail="{reason}",
            cause="reason",
        ),
    ],
)
