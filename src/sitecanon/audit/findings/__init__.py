"""Every kind of finding, defined once. Reports and the reference page are made from these."""

from sitecanon.audit.findings import site, sitemaps
from sitecanon.audit.findings.kind import FindingKind, Severity

GROUPS = {
    "Files": sitemaps.FILES,
    "Entries": sitemaps.ENTRIES,
    "hreflang": sitemaps.HREFLANG,
    "Images, video and news": sitemaps.EXTENSIONS,
    "The running site": site.PAGES,
    "robots.txt": site.ROBOTS,
    "Links": site.LINKS,
    "Moved URLs and redirects": site.MOVES,
}
KINDS = {kind.code: kind for kinds in GROUPS.values() for kind in kinds}

__all__ = ["GROUPS", "KINDS", "FindingKind", "Severity"]
