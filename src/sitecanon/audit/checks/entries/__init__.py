"""The checks of the URLs and dates of a sitemap's entries."""

TITLE = "Entries"
ORDER = (
    "loc-missing",
    "loc-not-absolute",
    "loc-not-encoded",
    "loc-too-long",
    "loc-local-host",
    "loc-suspicious",
    "lastmod-invalid",
    "lastmod-doubtful",
    "lastmod-in-future",
    "lastmod-all-same",
    "field-invalid",
    "duplicate-url",
    "near-duplicate-url",
    "out-of-scope",
)
