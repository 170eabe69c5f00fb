"""A script that contradicts the raw HTML's canonical or noindex."""

from sitecanon.audit.check import PAGE_MODES, Check, Query, Values

_CHANGED_CANONICALS = """
SELECT file, line, url, 'canonical' AS target, raw_canonicals, canonicals
FROM compared WHERE open_to_indexing AND raw_canonicals IS NOT NULL
"""
_REMOVED_NOINDEX = "SELECT file, line, url, 'noindex' AS target FROM compared WHERE is_noindex_removed"


def _describe_change(values: Values) -> str:
    before = values["raw_canonicals"]
    after = values["canonicals"]
    if len(after) > len(before):
        return f"adds a second canonical, so that the page has {' and '.join(after)}"
    return f"changes the canonical from {' and '.join(before)} to {' and '.join(after)}"


CHECK = Check(
    code="render-differs",
    severity="error",
    subject="tag",
    title="Script that contradicts the HTML's tags",
    message="A script {}.",
    why="Google does not render a page whose raw HTML says noindex, and may take either of two canonicals.",
    fix="Send the final tags in the HTML. If only a script can know them, leave them out of the HTML.",
    queries=[
        Query(modes=PAGE_MODES, sql=_CHANGED_CANONICALS, detail=_describe_change),
        Query(modes=PAGE_MODES, sql=_REMOVED_NOINDEX, detail="removes the noindex of the raw HTML"),
    ],
)
