"""The one sitemap reader: XML sitemaps and indexes, RSS and Atom feeds, and lists of URLs."""
