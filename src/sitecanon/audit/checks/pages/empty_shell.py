"""A page that shows next to nothing without its scripts."""

from sitecanon.audit.check import SITE_MODES, Check, Query, Values

_SHELLS = """
SELECT file, line, url, script_problem, is_rendered
FROM compared WHERE open_to_indexing AND is_shell AND soft_404 IS NULL AND {}
"""
_AS_GOOGLE_SEES_IT = "(is_rendered IS true AND script_problem_cause IS DISTINCT FROM 'withheld_resource')"


def _describe(values: Values) -> str:
    if not values["is_rendered"]:
        return "has scripts, and next to no text without them"
    cause = f": {values['script_problem']}" if values["script_problem"] else ""
    return f"shows next to nothing, even after its scripts have run{cause}"


CHECK = Check(
    code="empty-shell",
    severity="warning",
    subject="tag",
    title="Page that is an empty shell for scripts",
    message="The page {}.",
    why="A crawler that runs no script sees no content. If the scripts fail, neither does Google: that is an error.",
    fix="Render the page on the server, or make sure that its scripts fill it. --render runs them as Google does.",
    queries=[
        Query(modes=SITE_MODES, sql=_SHELLS.format(f"NOT {_AS_GOOGLE_SEES_IT}"), detail=_describe),
        Query(modes=SITE_MODES, sql=_SHELLS.format(_AS_GOOGLE_SEES_IT), detail=_describe, severity="error"),
    ],
)
