"""The checks of where canonicals lead, and of duplicates that have none."""

TITLE = "Canonicals and duplicates"
ORDER = (
    "canonical-target-broken",
    "canonical-target-noindex",
    "canonical-loop",
    "canonical-target-redirects",
    "canonical-chain",
    "canonical-other-content",
    "duplicate-content",
)
