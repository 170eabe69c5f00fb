"""What a build tells its user about the rows that it left out or had to fix."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock

import pyarrow as pa

from sitecanon.pages.sql.query import literals
from sitecanon.pages.table import IS_LISTED, Pages
from sitecanon.pages.workspace import Table, Workspace
from sitecanon.quoting import literal
from sitecanon.spreadsheet import csv_cell_sql

EXAMPLES = 3

_EXCLUSION_WARNINGS = {
    "duplicate": "rows claim a URL that an earlier row owns",
    "shadowed": "pages are left out because a better-matching route answers at their URL",
    "too_long": "pages are left out because their URL has 2,048 characters or more",
    "unknown_locale": "rows are left out because their locale is not in [locales]",
    "other_host": "URLs are left out because their scheme or host is not the origin's",
    "outside_base_path": "URLs are left out because they are outside the base path",
    "unreachable": "URLs are left out because the crawl got no answer from them, or a server error",
    "invalid_url": "rows are left out because they hold no URL",
}
_VALUE_WARNINGS = {
    "faulty_lastmod": "pages have a lastmod that is unreadable, zero or in the future, so they get none",
    "digit_slug": "pages have a slug of digits alone, which a request would read as an id, so they use their id",
    "faulty_extension": "pages are listed without a faulty element",
    "slash_in_slug": 'pages have a "/" in a slug, which is written as %2F. Give its column the type "path" to keep it',
    "needs_scan": "pages will be 404, because with scan = false no index finds their value. Fix it, or allow the scan",
    "uuid_as_id": 'rows have a UUID in a column of type "id", which takes only numbers. Give it the type "slug"',
}


@dataclass
class WarningTally:
    """A warning that counts its cases, and keeps the first few. Threads may add to it at once."""

    what: str
    count: int = 0
    examples: Sequence[str] = ()
    _lock: Lock = field(default_factory=Lock)

    def add(self, cases: Sequence[str] | pa.Array) -> None:
        lowest = pa.array(cases, pa.string()).sort()[:EXAMPLES].to_pylist()
        with self._lock:
            self.count += len(cases)
            self.examples = sorted([*self.examples, *lowest])[:EXAMPLES]

    def __str__(self) -> str:
        shown = [example if len(example) < 300 else example[:300] + "..." for example in self.examples]
        shown = list(dict.fromkeys(shown))
        more = ", ..." if self.count > len(shown) else ""
        return f"{self.what[0].upper()}{self.what[1:]} ({self.count:,}): {printable(', '.join(shown))}{more}"


def printable(text: str) -> str:
    """Escape the control characters in a row's value, for a message."""
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)


def excluded_counts(workspace: Workspace, pages: Pages) -> dict[str, int]:
    """Count the pages that are not listed, by reason."""
    counts = f"SELECT coalesce(reason, conflict), count(*) FROM {pages.table} WHERE NOT ({IS_LISTED}) GROUP BY ALL"
    return dict(sorted(workspace.fetch(counts)))


def page_warnings(workspace: Workspace, pages: Pages, excluded: Collection[str]) -> Iterator[str]:
    """Warn of the pages that a fault keeps out, and of questionable values. `excluded` holds the reasons that occur."""
    if not _EXCLUSION_WARNINGS.keys().isdisjoint(excluded):
        yield from _exclusion_warnings(workspace, pages.table)
    yield from _value_warnings(workspace, pages.table)


def _exclusion_warnings(workspace: Workspace, table: Table) -> Iterator[str]:
    """Give a warning, with a count and examples, for each kind of fault that keeps pages of `table` out."""
    problem = "coalesce(conflict, reason)"
    tallies = workspace.fetch(f"""
        SELECT {problem}, count(*), min(coalesce(path, detail), {EXAMPLES}) FROM {table}
        WHERE {problem} IN ({literals(_EXCLUSION_WARNINGS)}) GROUP BY ALL ORDER BY 1""")
    for reason, count, examples in tallies:
        yield str(WarningTally(_EXCLUSION_WARNINGS[reason], count, examples or ()))


def _value_warnings(workspace: Workspace, table: Table) -> Iterator[str]:
    """Give a warning, with a count and examples, for each kind of questionable value, such as a faulty lastmod."""
    counts = ", ".join(f"count({column})" for column in _VALUE_WARNINGS)
    [totals] = workspace.fetch(f"SELECT {counts} FROM {table}")
    for column, total in zip(_VALUE_WARNINGS, totals, strict=True):
        if not total:
            continue
        includes_unlisted = column == "uuid_as_id"
        [(count, examples)] = workspace.fetch(f"""
            SELECT count(*), min(concat_ws(' ', path, '(' || {column} || ')'), {EXAMPLES}) FROM {table}
            WHERE {column} IS NOT NULL AND ({IS_LISTED} OR {includes_unlisted})""")
        if count:
            yield str(WarningTally(_VALUE_WARNINGS[column], count, examples))


def write_excluded(workspace: Workspace, pages: Pages, file: Path) -> None:
    """Write a CSV file of the pages that are not listed, each with its reason."""
    number = "CASE WHEN isfinite(order_number) THEN printf('%.16g', order_number) END"
    columns = {
        "route": f"[{literals(pages.layout.routes)}][route + 1]",
        "order": f"coalesce(nullif(order_text, ''), {number})",
        "reason": "coalesce(reason, conflict)",
        "detail": "detail",
    }
    safe = [f'{csv_cell_sql(sql)} AS "{name}"' for name, sql in columns.items()]
    query = f"SELECT origin || path AS url, {', '.join(safe)} FROM {pages.table} AS p WHERE NOT ({IS_LISTED})"
    workspace.fetch(f"""
        COPY ({query} ORDER BY p.route, row_number, locale, number)
        TO {literal(str(file))} (FORMAT csv, HEADER, USE_TMP_FILE false)""")
