"""Pages that name each other as their canonicals."""

from sitecanon.audit.check import Check, canonical_fault

CHECK = Check(
    code="canonical-loop",
    severity="error",
    subject="tag",
    title="Canonicals that name each other",
    message="The canonicals go round in a circle: {}.",
    why="No page claims to be the one to index, so Google ignores the tags and may choose any of them.",
    fix="Choose one of the pages, and make it the canonical of all, itself included.",
    queries=[canonical_fault("loop", lambda values: " -> ".join(values["circle"]))],
)
