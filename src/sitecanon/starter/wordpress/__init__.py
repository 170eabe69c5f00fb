"""A rule file for a WordPress site, from its own options and those of its plugins."""

from sitecanon.starter.wordpress.draft import for_wordpress

__all__ = ["for_wordpress"]
