"""A redirect that takes more than one step."""

from sitecanon.audit.check import ALIKE, Check, Query, Values
from sitecanon.audit.phrases import redirect_steps


def _describe(values: Values) -> str:
    return f"{values['steps']} steps: {redirect_steps(values)}"


CHECK = Check(
    code="redirect-chain",
    severity="warning",
    subject="page",
    title="Redirect in several steps",
    message="The redirect takes {}.",
    why="Each step costs a request, and a long chain may not be followed to its end.",
    fix="Redirect the first address straight to the last.",
    queries=[
        # A chain is reported where something leads into it, and not again at each of its steps.
        Query(
            modes={"crawl"},
            sql="""
                SELECT url, end_url AS target, steps, chain, statuses, head
                FROM destinations JOIN redirect_heads USING (url) WHERE steps > 1 AND NOT loops AND is_entered
            """,
            detail=_describe,
            cause="head",
        ),
        Query(
            modes={"moved"},
            sql="""
                SELECT file, line, url, end_url AS target, steps, chain, statuses
                FROM moves WHERE steps > 1 AND NOT loops
            """,
            detail=_describe,
            cause="url",
            pattern=ALIKE,
        ),
    ],
)
