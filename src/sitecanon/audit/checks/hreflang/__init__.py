"""The checks of hreflang links, whether they come from sitemaps, heads or headers."""

TITLE = "hreflang"
ORDER = (
    "hreflang-invalid-code",
    "hreflang-not-absolute",
    "hreflang-conflict",
    "hreflang-missing-self",
    "hreflang-missing-return",
    "hreflang-unlisted-target",
    "hreflang-target-unusable",
    "hreflang-set-differs",
    "hreflang-other-host",
)
