"""A page whose canonical is not the expected one."""

from sitecanon.audit.check import PAGE_MODES, Check, Query, Values

_OTHER_CANONICALS = """
SELECT file, line, url, canonical AS target, expected_canonical, is_decided
FROM compared
WHERE open_to_indexing AND offered AND len(canonicals) = 1 AND canonical IS DISTINCT FROM expected_canonical
    AND raw_canonicals IS NULL
"""


def _describe(values: Values) -> str:
    if values["is_decided"]:
        return f"{values['target']}, and should be {values['expected_canonical'] or 'left out'}"
    return f"{values['target']}, not the listed address"


CHECK = Check(
    code="canonical-differs",
    severity="error",
    subject="tag",
    title="Unexpected canonical",
    message="The page's canonical is {}.",
    why="The page and the sitemap or rules ask for different addresses to be indexed.",
    fix="Correct the page's canonical. If it is right, list that URL in the sitemap in place of the page.",
    queries=[
        Query(
            modes=PAGE_MODES,
            sql=_OTHER_CANONICALS,
            detail=_describe,
            cause="target",
            pattern="coalesce(url_difference(url, target), '')",
        ),
    ],
)
