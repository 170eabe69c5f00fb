"""A line of a redirect map from which no URL was checked."""

from sitecanon.audit.check import Check, Query

CHECK = Check(
    code="map-rule-unchecked",
    severity="warning",
    subject="file",
    title="Rule of the redirect map that was not checked",
    message="The rule was not checked, because {}.",
    why="Nothing shows that its URLs lead where it says. Those in the old sitemap were checked as if it had no rule.",
    fix="Add a plain row for some of its URLs, or correct it. A rule with `*` needs old URLs that it matches.",
    queries=[
        Query(
            modes={"moved"},
            sql="SELECT file, line, line::VARCHAR AS target, reason FROM unchecked_map_rules",
            detail="{reason}",
            cause="reason",
        ),
    ],
)
