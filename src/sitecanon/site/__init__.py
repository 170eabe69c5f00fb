"""The facade that joins rules, policy, sources, building, publishing and auditing."""

from sitecanon.site.facade import Site, load, load_offline

__all__ = ["Site", "load", "load_offline"]
