"""A canonical that names a page with other content."""

from sitecanon.audit.check import Check, canonical_fault

CHECK = Check(
    code="canonical-other-content",
    severity="warning",
    subject="tag",
    title="Canonical to a page with other content",
    message="The page's canonical {}.",
    why="A canonical is for copies. If Google obeys this one, the page's own content is not indexed.",
    fix="Make each translation, and each page of a list, its own canonical. Link translations with hreflang.",
    queries=[
        canonical_fault("other_language", '{target} is in "{other_language}", and the page in "{language}"'),
        canonical_fault("crowded", "{target} is named by {crowd:,} pages with different text"),
    ],
)
