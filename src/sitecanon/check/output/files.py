"""The report files that a check was asked for."""

import csv
import os
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TextIO

from sitecanon.check.ledger import Ledger
from sitecanon.check.report import Finding, Report, findings_of
from sitecanon.errors import RuleError

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n", "＝", "＋", "－", "＠")


@dataclass(frozen=True)
class Outputs:
    html: str | os.PathLike[str] | None
    csv: str | os.PathLike[str] | None

    def __post_init__(self) -> None:
        """A long check must not end at a file that cannot be written, and a slip must not cost a sitemap."""
        for path in (Path(name) for name in (self.html, self.csv) if name):
            if path.is_dir() or not path.parent.is_dir():
                raise RuleError(f"The report {path} cannot be written. Name a file in a folder that exists.")
            if path.suffix.lower() in (".xml", ".gz", ".txt", ".toml"):
                raise RuleError(f"The report would overwrite {path}. Name a file that ends in .html or .csv.")
        if self.html and self.csv and Path(self.html).resolve() == Path(self.csv).resolve():
            raise RuleError(f"Both reports would be written to {self.csv}. Give each a file of its own.")

    def write(self, report: Report, ledger: Ledger, subjects: Sequence[str]) -> None:
        """The ledger must have a view `pages(written, lastmod, locale, section)`."""
        try:
            if self.html:
                from sitecanon.check.output.html import render  # Only now, because jinja2 is slow to import.

                Path(self.html).write_text(render(report, ledger, subjects), encoding="utf-8", errors="replace")
            if self.csv:
                # Excel reads a file as UTF-8 only after a byte-order mark.
                with Path(self.csv).open("w", encoding="utf-8-sig", newline="") as file:
                    _write_csv(file, report, ledger)
        except OSError as error:
            raise RuleError(f"The report {error.filename or ''} cannot be written: {error.strerror}.") from None


def _write_csv(file: TextIO, report: Report, ledger: Ledger) -> None:
    names = [field.name for field in fields(Finding)]
    writer = csv.writer(file, quoting=csv.QUOTE_ALL)
    writer.writerow(names)
    for code in report.counts:
        writer.writerows([_inert(getattr(finding, name)) for name in names] for finding in findings_of(ledger, code))


def _inert(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS) else value
