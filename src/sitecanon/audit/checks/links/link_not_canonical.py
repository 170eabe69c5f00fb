"""A followed link to a page that names another URL as its canonical."""

from sitecanon.audit.check import Check, Query

CHECK = Check(
    code="link-not-canonical",
    severity="warning",
    subject="link",
    title="Link to a URL that is not the canonical",
    message="The page links to {}.",
    why="Links are one of the signals by which Google chooses a canonical, and these contradict the tag.",
    fix="On the linking page, link to the canonical address. If that address is wrong, fix the linked page's tag.",
    queries=[
        # Where the canonical is at fault, the link is not.
        Query(
            modes={"crawl"},
            sql="""
                SELECT url, indexable, link AS target, other_canonical
                FROM link_ends WHERE followed AND steps IS NULL AND other_canonical IS NOT NULL
                    AND link NOT IN (SELECT key FROM canonical_faults)
            """,
            detail="{target}, whose canonical is {other_canonical}",
            cause="target",
            pattern="url_difference(target, other_canonical)",
            indexable="indexable",
        ),
    ],
)
