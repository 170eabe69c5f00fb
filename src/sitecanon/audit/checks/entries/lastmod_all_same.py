"""Dates that are all equal, or only as far apart as readings of the clock during one build."""

from sitecanon.audit.check import SITEMAP_MODES, Check, Query, Values

# A few pages may well change on one day, and lists take the time of their newest item.
_MIN_SAME_DAYS = 10
_MIN_SAME_TIMES = 6


def _describe(values: Values) -> str:
    if values["first"] == values["last"]:
        return "{first}, {dated:,} times".format_map(values)
    return "{dated:,} times from {first} to {last}".format_map(values)


CHECK = Check(
    code="lastmod-all-same",
    severity="warning",
    subject="file",
    title="Sitemap whose dates are all the same",
    message="Every dated entry has the same lastmod, or nearly: {}.",
    why="That is usually the time of the build, which teaches crawlers to ignore the field.",
    fix="Use the time when each page last changed, or leave lastmod out.",
    queries=[
        Query(
            modes=SITEMAP_MODES,
            sql=f"""
                WITH span AS (SELECT count(lastmod) AS dated, min(lastmod) AS first, max(lastmod) AS last FROM entries)
                FROM span
                WHERE dated >= if(contains(first, 'T'), {_MIN_SAME_TIMES}, {_MIN_SAME_DAYS})
                    AND (first = last OR abs(earliest_moment(last) - earliest_moment(first)) <= 2 + dated / 1000)
            """,
            detail=_describe,
            pages="dated",
        ),
    ],
)
