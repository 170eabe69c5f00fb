"""The checks of moved URLs and redirects."""

TITLE = "Moved URLs and redirects"
ORDER = (
    "moved-lost",
    "moved-wrong-target",
    "redirect-loop",
    "redirect-chain",
    "redirect-temporary",
    "map-rule-unchecked",
)
