"""A page with more than one canonical."""

from sitecanon.audit.check import PAGE_MODES, Check, Query

CHECK = Check(
    code="canonical-multiple",
    severity="error",
    subject="tag",
    title="Page with several canonicals",
    message="The page has several canonicals: {}.",
    why="Google may ignore them all.",
    fix="Find the second template or plug-in that writes one, and keep one.",
    queries=[
        Query(
            modes=PAGE_MODES,
            sql="""
                SELECT file, line, url, canonicals FROM compared
                WHERE open_to_indexing AND len(canonicals) > 1 AND coalesce(len(raw_canonicals), 0) <> 1
            """,
            detail=lambda values: ", ".join(values["canonicals"]),
        ),
    ],
)
