"""One rule file for a site's canonicals, robots, hreflang and sitemaps."""
