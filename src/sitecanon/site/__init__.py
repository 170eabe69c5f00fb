"""The facade that joins rules, policy, sources, building, publishing and checking."""

from sitecanon.site.build import releases_without_rules
from sitecanon.site.facade import Site, load, load_offline

__all__ = ["Site", "load", "load_offline", "releases_without_rules"]
