"""What a change to a rule file, or to a sitemap, does to a site's addresses."""
