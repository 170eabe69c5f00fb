"""An old URL that ends at a page, but not at the right one."""

from sitecanon.audit.check import ALIKE, Check, Query, Values
from sitecanon.audit.phrases import redirect_end

_WRONG_TARGETS = """
SELECT file, line, url, end_url AS target, steps, new, canonicals,
    CASE WHEN removed THEN 'not_removed'
         WHEN composed(new) <> composed(end_url) THEN 'other_target'
         WHEN NOT list_has_all([end_url], canonicals) THEN 'other_canonical'
         WHEN NOT mapped AND old NOT IN (SELECT old FROM old_homes)
             AND path_of(without_index(old)) <> path_of(without_index(end_url))
             AND end_url IN (FROM new_homes)
             THEN 'home_page' END AS fault
FROM moves WHERE status = 200 AND NOT loops AND (removed OR loss IS NULL) AND fault IS NOT NULL
"""


def _describe(values: Values) -> str:
    match values["fault"]:
        case "not_removed":
            return f"{redirect_end(values)}answers 200, but the map expects 404 or 410"
        case "other_target":
            end = f"ends at {values['target']}" if values["steps"] else "does not redirect"
            return f"{end}, but the map says {values['new']}"
        case "other_canonical":
            return f"{redirect_end(values)}has the canonical {' and '.join(values['canonicals'])}"
        case _:
            return f"ends at the home page, {values['target']}"


CHECK = Check(
    code="moved-wrong-target",
    severity="error",
    subject="page",
    title="Old URL that leads to the wrong page",
    message="The old URL {}.",
    why="Google treats a redirect to an unrelated page, such as the home page, as a missing page.",
    fix="Redirect it to the canonical address of the page that replaces it, or correct the map.",
    queries=[
        Query(
            modes={"moved"},
            sql=_WRONG_TARGETS,
            detail=_describe,
            cause="target",
            pattern=ALIKE,
        ),
    ],
)
