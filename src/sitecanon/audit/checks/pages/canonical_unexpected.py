"""A canonical on a noindex page or an error page."""

from sitecanon.audit.check import PAGE_MODES, Check, Query

CHECK = Check(
    code="canonical-unexpected",
    severity="error",
    subject="tag",
    title="Canonical on a noindex or error page",
    message="A noindex or error page has the canonical {}.",
    why="It asks both to be dropped and to be indexed at an address.",
    fix="Write no canonical on such pages.",
    queries=[
        # On a page that should be indexed, the noindex is the fault, and a canonical to itself is right.
        Query(
            modes=PAGE_MODES,
            sql="""
                SELECT file, line, url, canonical, offered FROM compared
                WHERE expected_status IS NOT NULL AND canonical IS NOT NULL AND NOT (served AND noindex_by IS NULL)
                    AND NOT (served AND offered AND canonical = expected_canonical)
                    AND root_of(key) NOT IN (SELECT root FROM closed_sites)
            """,
            detail="{canonical}",
            indexable="offered",
        ),
    ],
)
