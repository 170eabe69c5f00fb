"""A canonical link in the body, where Google does not read it."""

from sitecanon.audit.check import PAGE_MODES, Check, Query

CHECK = Check(
    code="canonical-outside-head",
    severity="error",
    subject="tag",
    title="Canonical outside the head",
    message="The canonical {} is outside the head.",
    why="It counts only in the head, which ends at the first element that does not belong there, such as a div.",
    fix="Move the link up, or move the stray element into the body.",
    queries=[
        Query(
            modes=PAGE_MODES,
            sql="""
                SELECT file, line, url, body_canonical
                FROM compared WHERE open_to_indexing AND body_canonical IS NOT NULL
            """,
            detail="{body_canonical}",
        ),
    ],
)
