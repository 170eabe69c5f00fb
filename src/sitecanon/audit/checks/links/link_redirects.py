"""A followed link to a URL that redirects."""

from sitecanon.audit.check import Check, Query, Values


def _describe(values: Values) -> str:
    end = "without end" if values["loops"] else f"to {values['end_url']}"
    return f"{values['target']}, which redirects {end}"


CHECK = Check(
    code="link-redirects",
    severity="warning",
    subject="link",
    title="Link that redirects",
    message="The page links to {}.",
    why="Each visit costs another request, and the link speaks for an address that is not the page's own.",
    fix="On the linking page, link to the final address.",
    queries=[
        Query(
            modes={"crawl"},
            sql="""
                SELECT url, indexable, link AS target, loops, end_url
                FROM link_ends WHERE followed AND steps > 0 AND coalesce(end_status, 0) < 400
            """,
            detail=_describe,
            cause="target",
            pattern="url_difference(target, end_url)",
            indexable="indexable",
        ),
    ],
)
