"""Auditing a site: `crawl` gathers facts, each check is a query over them, and a report presents the findings."""

from sitecanon.audit.report.report import Report
from sitecanon.audit.sitemaps import check_sitemaps

__all__ = ["Report", "check_sitemaps"]
