"""The checks of what only a crawl of links can find."""

TITLE = "Links"
ORDER = (
    "crawl-incomplete",
    "link-broken",
    "link-redirects",
    "link-not-canonical",
    "linked-but-blocked",
    "page-not-listed",
    "page-orphan",
)
