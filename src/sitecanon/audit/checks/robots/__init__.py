"""The checks of robots.txt."""

TITLE = "robots.txt"
ORDER = (
    "site-closed",
    "blocked-by-robots",
    "sitemap-blocked",
    "sitemap-not-in-robots",
    "robots-invalid",
)
