"""Dates that are nearly all equal, or only as far apart as readings of the clock during one build."""

from sitecanon.audit.check import SITEMAP_MODES, Check, Query, Values

# A few pages may well change on one day, and lists take the time of their newest item.
_MIN_SAME_DAYS = 10
_MIN_SAME_TIMES = 6
_MIN_SAME_SHARE = 0.97  # In a shallow clone, the files of the last few commits keep their own dates.

_SAME_DATES = f"""
WITH span AS (
    SELECT count(lastmod) AS dated, min(lastmod) AS first, max(lastmod) AS last, approx_top_k(lastmod, 1)[1] AS usual
    FROM entries),
counted AS (SELECT *, (SELECT count(*) FROM entries WHERE lastmod = (SELECT usual FROM span)) AS same FROM span)
SELECT *, same >= {_MIN_SAME_SHARE} * dated AS is_usual FROM counted
WHERE dated >= if(contains(usual, 'T'), {_MIN_SAME_TIMES}, {_MIN_SAME_DAYS})
    AND (is_usual OR abs(earliest_moment(last) - earliest_moment(first)) <= 2 + dated / 1000)
"""


def _describe(values: Values) -> str:
    if values["is_usual"]:
        return "{usual}, in {same:,} of {dated:,}".format_map(values)
    return "{dated:,} times from {first} to {last}".format_map(values)


CHECK = Check(
    code="lastmod-all-same",
    severity="warning",
    subject="file",
    title="Sitemap whose dates are all the same",
    message="Every dated entry has the same lastmod, or nearly: {}.",
    why="That is usually the time of the build or of a shallow clone, which teaches crawlers to ignore the field.",
    fix="Use the time when each page last changed, or leave lastmod out.",
    queries=[
        Query(
            modes=SITEMAP_MODES,
            sql=_SAME_DATES,
            detail=_describe,
            pages="dated",
        ),
    ],
)
