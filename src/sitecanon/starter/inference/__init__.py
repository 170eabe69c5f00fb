"""Drafting the rules that would have made a site's present sitemap, by matching its URLs with a database's values."""
