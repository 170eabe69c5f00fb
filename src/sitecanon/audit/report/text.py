"""A report for the terminal."""

from collections.abc import Iterator
from itertools import groupby, islice

from sitecanon.audit.checks import CHECKS
from sitecanon.audit.findings import Finding
from sitecanon.audit.report.report import Report
from sitecanon.plurals import counted

SHOWN = 5


def lines(report: Report, shown: int = SHOWN) -> Iterator[tuple[str, str]]:
    """Write the report as lines, each after its role: `error`, `warning`, `fix`, `total` or none."""
    by_code = groupby(report.findings, lambda finding: finding.code)
    examples = {code: list(islice(findings, shown)) for code, findings in by_code}
    for code in report.counts:
        yield from _code_lines(report, code, examples.get(code, []))
    if report.coverage:
        yield "", str(report.coverage)
        yield from (("", _printable(note)) for note in report.coverage.notes)
    if report.ignored:
        yield "", "Ignored: " + ", ".join(f"{code} ({count:,})" for code, count in report.ignored.items())
    totals = f"{counted(report.errors, 'error')}, {counted(report.warnings, 'warning')}"
    yield "total", f"{counted(report.files, 'file')}, {counted(report.urls, 'URL')}: {totals}"
    if report.baseline:
        new_warnings = sum(report.baseline.new.values()) - report.new_errors
        news = f"{counted(report.new_errors, 'new error')}, {counted(new_warnings, 'new warning')}"
        yield "total", f"Since the baseline: {news}, {sum(report.baseline.fixed.values()):,} fixed"
        if report.baseline.unseen:
            yield "warning", f"Nothing counts as fixed, because {report.baseline.unseen}."


def _code_lines(report: Report, code: str, examples: list[Finding]) -> Iterator[tuple[str, str]]:
    """Write one code's heading, examples and fix."""
    count = report.counts[code]
    severity = report.severities[code]
    new = f", {report.baseline.new.get(code, 0):,} new" if report.baseline else ""
    yield severity, f"{severity} {code} ({count:,}{new})"
    for finding in examples:
        where = "  ".join(filter(None, dict.fromkeys((place(finding), finding.url))))
        if where:
            yield "", f"  {_printable(where)}"
        labels = ("New: " if finding.new else "") + ("Only a warning: " if finding.severity != severity else "")
        yield "", f"    {labels}{_printable(finding.message)}"
    if count > len(examples):
        yield "", f"  ... and {count - len(examples):,} more"
    yield "fix", f"  Fix: {CHECKS[code].fix}"
    yield "", ""


def place(finding: Finding) -> str:
    return ":".join(str(part) for part in (finding.file, finding.line) if part)


def _printable(text: str) -> str:
    """Escape control characters, so that a sitemap or a header cannot move the cursor or start a line."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)
