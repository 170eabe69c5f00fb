"""The checks of robots.txt."""

TITLE = "robots.txt"
ORDER = (
    "blocked-by-robots",
    "sitemap-blocked",
    "sitemap-not-in-robots",
    "robots-invalid",
)
