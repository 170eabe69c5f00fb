"""An indexable page without a canonical."""

from sitecanon.audit.check import SITE_MODES, Check, Query

_WITHOUT_CANONICAL = """
SELECT file, line, url FROM compared
WHERE open_to_indexing AND is_html AND expected_canonical IS NOT NULL AND canonical IS NULL AND body_canonical IS NULL
"""
_WITH_CONTENT = f"{_WITHOUT_CANONICAL} AND soft_404 IS NULL AND NOT is_shell"

CHECK = Check(
    code="canonical-missing",
    severity="error",
    subject="tag",
    title="Page without a canonical",
    message="The page has no canonical.",
    why="The search engine then chooses among the page's addresses by itself.",
    fix="Add one canonical link to the head, or a Link header.",
    queries=[
        # For `check` it is a warning, since only a rule file can promise a canonical.
        Query(modes={"verify"}, sql=_WITHOUT_CANONICAL),
        Query(modes=SITE_MODES, severity="warning", sql=_WITH_CONTENT),
    ],
)
