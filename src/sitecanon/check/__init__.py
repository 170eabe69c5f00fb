"""Checking anyone's sitemaps, and the pages that they list."""

from sitecanon.check.coverage import Coverage
from sitecanon.check.report import Finding, Report
from sitecanon.check.sitemaps import check_sitemaps

__all__ = ["Coverage", "Finding", "Report", "check_sitemaps"]
