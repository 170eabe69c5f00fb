"""A page that shows next to nothing without its scripts."""

from sitecanon.audit.check import SITE_MODES, Check, Query, Values

_SHELLS = """
SELECT file, line, url, missing_resource, is_rendered
FROM compared WHERE open_to_indexing AND is_shell AND soft_404 IS NULL
"""


def _describe(values: Values) -> str:
    if not values["is_rendered"]:
        return "has scripts, and next to no text without them"
    cause = f": {values['missing_resource']}" if values["missing_resource"] else ""
    return f"shows nothing, even after its scripts have run{cause}"


CHECK = Check(
    code="empty-shell",
    severity="warning",
    message="The page {}.",
    why="Crawlers that run no script see nothing, and this check saw none of the tags and links that scripts add.",
    fix="Add --render to check the page as Google sees it. For all other crawlers, render it on the server.",
    queries=[Query(modes=SITE_MODES, sql=_SHELLS, detail=_describe)],
)
