"""Replacing the live sitemap safely, and operating on what was published.

DuckDB, the HTTP client and the S3 client are imported only by the steps that use them.
"""

from sitecanon.diff.sections import Diff
from sitecanon.publish.releases import Releases
from sitecanon.publish.result import BuildResult, KeptRelease, Notification, NotPublishedError

__all__ = ["BuildResult", "Diff", "KeptRelease", "NotPublishedError", "Notification", "Releases"]
