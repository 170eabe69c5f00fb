"""The report files that an audit was asked for."""

import csv
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path

from sitecanon.audit.findings import findings_of
from sitecanon.audit.report.report import Report
from sitecanon.crawl.facts import Facts
from sitecanon.errors import RuleError
from sitecanon.spreadsheet import csv_cell

_REQUESTED_PAGES = """
SELECT redacted(url) AS url, status, redacted(redirect) AS redirect, redacted(canonical) AS canonical, robots,
    listed, depth, inbound, indexable AND soft_404 IS NULL AS indexable, content_type, ?::VARCHAR AS incomplete
FROM pages ORDER BY url
"""


@dataclass(frozen=True)
class ReportFiles:
    html: str | os.PathLike[str] | None
    csv: str | os.PathLike[str] | None
    pages_csv: str | os.PathLike[str] | None = None

    def __post_init__(self) -> None:
        """Refuse a file that cannot be written, and one that may be a sitemap named by a slip."""
        paths = [Path(name) for name in (self.html, self.csv, self.pages_csv) if name]
        for number, path in enumerate(paths):
            if path.is_dir() or not path.parent.is_dir():
                raise RuleError(f"The report {path} cannot be written. Name a file in a folder that exists.")
            if path.suffix.lower() in (".xml", ".gz", ".txt", ".toml"):
                raise RuleError(f"The report would overwrite {path}. Name a file that ends in .html or .csv.")
            if path.resolve() in map(Path.resolve, paths[:number]):
                raise RuleError(f"Two reports would be written to {path}. Give each a file of its own.")

    def write(self, report: Report, facts: Facts, subjects: Sequence[str]) -> None:
        """Write each file that was asked for. Raises RuleError where one cannot be written."""
        try:
            if self.html:
                from sitecanon.audit.report.html.page import render  # Only now, because jinja2 is slow to import.

                Path(self.html).write_text(render(report, facts, subjects), encoding="utf-8", errors="replace")
            if self.csv:
                findings = (finding for code in report.counts for finding in findings_of(facts, code))
                _write_csv(self.csv, report.finding_keys, map(attrgetter(*report.finding_keys), findings))
            if self.pages_csv:
                gap = [report.coverage and report.coverage.gap]
                _write_csv(self.pages_csv, facts.columns(_REQUESTED_PAGES, gap), facts.rows(_REQUESTED_PAGES, gap))
        except OSError as error:
            raise RuleError(f"The report {error.filename or ''} cannot be written: {error.strerror}.") from None


def _write_csv(path: str | os.PathLike[str], names: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    # Excel reads a file as UTF-8 only after a byte-order mark.
    with Path(path).open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_ALL)
        writer.writerow(names)
        writer.writerows(map(_cell, row) for row in rows)


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    return csv_cell(value)
