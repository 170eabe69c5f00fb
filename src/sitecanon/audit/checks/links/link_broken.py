"""A link that ends in an error, even a nofollow one."""

from sitecanon.audit.check import Check, Query, Values

# A relative link in a template leads to another URL from each page.
_RELATIVE_LINK = "if(starts_with(target, url), '…' || target[length(rtrim(url, '/')) + 1:], NULL)"


def _describe(values: Values) -> str:
    redirect = f"which redirects to {values['end_url']}, " if values["steps"] else ""
    return f"{values['target']}, {redirect}which answers {values['end_status']}"


CHECK = Check(
    code="link-broken",
    severity="error",
    subject="link",
    title="Broken link",
    message="The page links to {}.",
    why="Visitors and crawlers who follow the link reach an error.",
    fix="On the linking page, correct or remove the link. If the target has moved, redirect its old address too.",
    queries=[
        Query(
            modes={"crawl"},
            sql="""
                SELECT url, indexable, link AS target, steps, end_url, end_status
                FROM link_ends WHERE end_status >= 400
            """,
            detail=_describe,
            cause="target",
            pattern=_RELATIVE_LINK,
            indexable="indexable",
        ),
    ],
)
