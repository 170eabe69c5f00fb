"""What a check is: a code, its wording, and queries over the facts of `crawl/schema.sql`."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from sitecanon.formats.sitemap.records import DefectKind

Severity = Literal["error", "warning"]
"""An error stops a search engine from using a URL or a link as intended. Anything it merely dislikes is a warning."""

AuditMode = Literal["sitemaps", "live", "crawl", "moved", "verify"]
"""`check` without a flag for pages, `check` with `--live`, `--crawl` or `--moved`, and `verify`."""

SITEMAP_MODES: frozenset[AuditMode] = frozenset({"sitemaps", "live", "crawl"})
"""The modes that judge the sitemaps that they read."""
SITE_MODES: frozenset[AuditMode] = frozenset({"live", "crawl"})
"""The modes that request what pages and entries name: canonicals, alternates and images."""
PAGE_MODES: frozenset[AuditMode] = SITE_MODES | {"verify"}
"""The modes that compare pages with what was expected of them."""
ALL_MODES: frozenset[AuditMode] = SITEMAP_MODES | PAGE_MODES | {"moved"}

Values = Mapping[str, Any]
"""One row of a query, by the names of its columns."""


@dataclass(frozen=True, kw_only=True)
class Query:
    """One way in which a check finds its fault."""

    modes: Collection[AuditMode]
    sql: str
    """Gives a row for each finding. These columns have a meaning, and each may be left out:

    - `file`, `line` and `url`: where the fault is
    - `target`: what tells the finding from others of its code and URL. It is part of the fingerprint
    - `hreflang`: the code of the link at fault
    """
    detail: str | Callable[[Values], str] = ""
    """Fills the `{}` of the check's message: a template that names the row's columns, or a function of the row."""
    severity: Severity | None = None
    """Stands in for the check's."""


@dataclass(frozen=True, kw_only=True)
class Check:
    code: str
    severity: Severity
    message: str
    why: str
    fix: str
    queries: Sequence[Query]

    def describe(self, query: Query, values: Values) -> str:
        """Write the message for one row of one of the check's queries."""
        detail = query.detail(values) if callable(query.detail) else query.detail.format_map(values)
        return self.message.format(detail)


def defects(kind: DefectKind) -> str:
    """Write the query for the defects of one kind that the sitemap reader met. Each has a `detail`."""
    return f"SELECT file, line, clipped(loc) AS url, clipped(detail) AS detail FROM defects WHERE kind = '{kind}'"


def canonical_fault(fault: str, detail: str | Callable[[Values], str]) -> Query:
    """Make the query for one `fault` of the table `canonical_faults`."""
    return Query(modes=SITE_MODES, sql=f"FROM canonical_faults WHERE fault = '{fault}'", detail=detail)
