"""A page of which only the start was read."""

from sitecanon.audit.check import PAGE_MODES, Check, Query

CHECK = Check(
    code="page-too-large",
    severity="warning",
    subject="tag",
    title="Page too large for Google to read whole",
    message="The page has {}.",
    why="Only its start was checked. For Googlebot, text, links and tags after the first 2 MB do not count.",
    fix="Move inline scripts, styles and images into files, close open elements, and keep the tags at the top.",
    queries=[
        Query(
            modes=PAGE_MODES,
            sql="SELECT file, line, url, truncated FROM compared WHERE open_to_indexing AND truncated IS NOT NULL",
            detail="{truncated}",
        ),
    ],
)
