"""Checking anyone's sitemaps, and the pages that they list."""

from sitecanon.audit.coverage import Coverage
from sitecanon.audit.report.report import Finding, Report
from sitecanon.audit.sitemaps import check_sitemaps

__all__ = ["Coverage", "Finding", "Report", "check_sitemaps"]
