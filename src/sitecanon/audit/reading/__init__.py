"""From the bytes of one sitemap to its entries and its own faults."""
