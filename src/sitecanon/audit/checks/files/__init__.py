"""The checks of a sitemap file as a whole."""

TITLE = "Files"
ORDER = (
    "xml-malformed",
    "not-a-sitemap",
    "wrong-namespace",
    "wrong-encoding",
    "empty-sitemap",
    "too-many-urls",
    "file-too-large",
    "nested-index",
    "missing-sitemap",
    "too-many-files",
    "not-in-index",
)
