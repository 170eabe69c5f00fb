"""Replacing the live sitemap safely, and operating on what was published.

DuckDB, the HTTP client and the S3 client are imported only by the steps that use them.
"""

from sitecanon.publish.guards import Overrides
from sitecanon.publish.into import publish_into
from sitecanon.publish.releases import Releases
from sitecanon.publish.result import BuildResult, Diff, KeptRelease, Notification, NotPublishedError
from sitecanon.publish.run import Builder, Run
from sitecanon.publish.stores.site_folder import SiteFolder, checked_folder
from sitecanon.scratch import Scratch

__all__ = [
    "BuildResult",
    "Builder",
    "Diff",
    "KeptRelease",
    "NotPublishedError",
    "Notification",
    "Overrides",
    "Releases",
    "Run",
    "Scratch",
    "SiteFolder",
    "checked_folder",
    "publish_into",
]
