"""A page that redirects where it should not, or not as it should."""

from sitecanon.audit.check import PAGE_MODES, Check, Query, Values
from sitecanon.audit.phrases import expected_response

_REFRESHES = {"meta": "a meta refresh", "header": "a Refresh header", "script": "a script"}


def _status_class(column: str) -> str:
    """Write the SQL for what a status means to Google, which takes 308 for 301, and 303 and 307 for 302."""
    return f"CASE WHEN {column} = 308 THEN 301 WHEN {column} IN (303, 307) THEN 302 ELSE {column} END"


# Where the rules expect no page, a chain of redirects passes if it ends as they say.
_UNEXPECTED = f"""
WITH ending_well AS (
    SELECT key FROM compared JOIN redirects ON redirects.url = key
    WHERE (expected_status IN (404, 410) AND final_status IN (expected_status, 410))
        OR (redirect <> expected_redirect AND list_contains(chain, expected_redirect)
            AND redirects.permanent = ({_status_class("expected_status")} = 301)))
SELECT file, line, url, redirect AS target, refresh, status, expected_status, expected_redirect, offered
FROM compared ANTI JOIN ending_well USING (key)
WHERE redirect IS NOT NULL AND expected_status IS NOT NULL AND may_redirect IS NOT true
    AND (redirect IS DISTINCT FROM expected_redirect OR {_status_class("status")} <> {_status_class("expected_status")})
"""


def _describe(values: Values) -> str:
    means = _REFRESHES.get(values["refresh"], values["status"])
    return f"{values['target']} with {means}, and should answer {expected_response(values)}"


CHECK = Check(
    code="url-redirects",
    severity="error",
    subject="page",
    title="Unexpected redirect",
    message="The page redirects to {}.",
    why="A sitemap should list final addresses, and a redirect should lead to the page's own.",
    fix="In the sitemap, replace the entry by the address that answers 200. If the redirect is wrong, fix it.",
    queries=[
        Query(
            modes=PAGE_MODES,
            sql=_UNEXPECTED,
            detail=_describe,
            cause="url",
            pattern="coalesce(url_difference(url, target), 'status ' || status)",
            indexable="offered",
        )
    ],
)
