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

Subject = Literal["file", "loc", "entry", "page", "tag", "link"]
"""What is at fault. It decides what a later audit must see again before a finding counts as fixed.

- `file`: a sitemap, a robots.txt or a host, as a whole
- `loc`: a sitemap entry that is fixed by changing its URL or by dropping it
- `entry`: the rest of a sitemap entry
- `page`: how a URL answers, or its place in the site
- `tag` and `link`: a page's markup, which may come from a template
"""

ALIKE = "''"
"""The `pattern` of a query whose findings are all alike."""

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
    """Fills the `{}` of the check's message: a template that names the row's columns, or a function of the row.

    Neither gets `file`, `line` or `url`, which a report shows beside the message.
    """
    severity: Severity | None = None
    """Stands in for the check's, as `subject` does."""
    subject: Subject | None = None
    cause: str = "NULL"
    """What someone fixes, such as a dead URL or a rule. Without it, all the query's findings are one cause.

    This and the fields below are SQL expressions over the row.
    """
    pattern: str = "NULL"
    """What the findings share if one template or setting made them. Many small causes with one pattern are merged."""
    pages: str | None = None
    """How many pages a finding about a `file` touches. By default, those that it lists, if the finding has no `url`."""
    indexable: str = "true"
    """Whether the page is indexable, or would be without the fault."""


@dataclass(frozen=True, kw_only=True)
class Check:
    code: str
    severity: Severity
    subject: Subject
    title: str
    """Names the fault in plain words, as the heading of a cause."""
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


def canonical_fault(fault: str, detail: str | Callable[[Values], str], cause: str = "target") -> Query:
    """Make the query for one `fault` of the table `canonical_faults`."""
    sql = f"FROM canonical_faults WHERE fault = '{fault}'"
    return Query(
        modes=SITE_MODES, sql=sql, detail=detail, cause=cause, pattern="coalesce(url_difference(key, target), '')"
    )
