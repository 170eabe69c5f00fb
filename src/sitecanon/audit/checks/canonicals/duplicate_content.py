"""Indexable pages with the same main text, and nothing that ties them together."""

from sitecanon.audit.check import SITE_MODES, Check, Query

_DUPLICATES = """
SELECT file, line, compared.url, original AS target FROM duplicates JOIN compared ON key = duplicates.url
"""

CHECK = Check(
    code="duplicate-content",
    severity="warning",
    subject="page",
    title="Page that has duplicates",
    message="The page has the same main text as {}.",
    why="Google indexes one of them, which may not be the one that you want, and their links are split.",
    fix="Choose one URL. Redirect the others to it, or give them all its canonical. Link translations with hreflang.",
    queries=[
        Query(
            modes=SITE_MODES, sql=_DUPLICATES, detail="{target}", cause="target", pattern="url_difference(url, target)"
        )
    ],
)
