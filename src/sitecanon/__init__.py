"""One rule file for a site's canonicals, robots, hreflang and sitemaps.

These names, and the middleware in `sitecanon.web`, are the whole public API. Each loads when it is first used.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sitecanon.audit import Report as Report
    from sitecanon.audit import check_sitemaps as check_sitemaps
    from sitecanon.diff.result import Comparison as Comparison
    from sitecanon.errors import PublishError as PublishError
    from sitecanon.errors import RuleError as RuleError
    from sitecanon.errors import SitecanonError as SitecanonError
    from sitecanon.errors import SourceError as SourceError
    from sitecanon.policy.decision import Decision as Decision
    from sitecanon.policy.overrides import CanonicalWarning as CanonicalWarning
    from sitecanon.publish.result import BuildResult as BuildResult
    from sitecanon.publish.result import NotPublishedError as NotPublishedError
    from sitecanon.site.comparison import compare as compare
    from sitecanon.site.facade import Site as Site
    from sitecanon.site.facade import load as load
    from sitecanon.site.url_list import build_urls as build_urls

_HOMES = {
    "load": "site.facade",
    "Site": "site.facade",
    "build_urls": "site.url_list",
    "check_sitemaps": "audit",
    "Report": "audit",
    "compare": "site.comparison",
    "Comparison": "diff.result",
    "Decision": "policy.decision",
    "CanonicalWarning": "policy.overrides",
    "BuildResult": "publish.result",
    "NotPublishedError": "publish.result",
    "SitecanonError": "errors",
    "RuleError": "errors",
    "SourceError": "errors",
    "PublishError": "errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'sitecanon' has no attribute {name!r}")
    return getattr(import_module(f"sitecanon.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
