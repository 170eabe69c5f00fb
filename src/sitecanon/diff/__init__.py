"""What differs between two sets of URLs: two releases, two sitemaps, or the pages of two rule files."""
