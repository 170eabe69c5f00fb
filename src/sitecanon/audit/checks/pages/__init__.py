"""The checks of what a running site's pages answer."""

TITLE = "The running site"
ORDER = (
    "url-status",
    "url-redirects",
    "url-noindex",
    "canonical-missing",
    "canonical-differs",
    "canonical-multiple",
    "canonical-outside-head",
    "canonical-unexpected",
    "robots-differs",
    "hreflang-page-differs",
    "render-differs",
    "soft-404",
    "empty-shell",
    "page-too-large",
    "release-differs",
    "release-stale",
    "unreachable",
)
