"""From bytes to records, once for each format: HTML, robots.txt, sitemaps, tables and redirect files."""
