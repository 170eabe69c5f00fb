"""A report for the terminal."""

from collections.abc import Iterator
from itertools import groupby, islice

from sitecanon.audit.findings import KINDS
from sitecanon.audit.report.report import Finding, Report

SHOWN = 5


def lines(report: Report, shown: int = SHOWN) -> Iterator[tuple[str, str]]:
    """Each line's role (`error`, `warning`, `fix`, `total` or empty) and its text."""
    examples = {code: list(islice(found, shown)) for code, found in groupby(report.findings, lambda f: f.code)}
    for code, count in report.counts.items():
        kind, found = KINDS[code], examples.get(code, [])
        severity = report.severities[code]
        new = f", {report.baseline.new.get(code, 0):,} new" if report.baseline else ""
        yield severity, f"{severity} {code} ({count:,}{new})"
        for finding in found:
            if where := "  ".join(filter(None, dict.fromkeys((place(finding), finding.url)))):
                yield "", f"  {_printable(where)}"
            yield "", f"    {'New: ' if finding.new else ''}{_printable(finding.message)}"
        if count > len(found):
            yield "", f"  ... and {count - len(found):,} more"
        yield "fix", f"  Fix: {kind.fix}"
        yield "", ""
    if report.coverage:
        yield "", str(report.coverage)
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


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def place(finding: Finding) -> str:
    return ":".join(str(part) for part in (finding.file, finding.line) if part)


def _printable(text: str) -> str:
    """A sitemap or a header must not move the cursor or start a line of its own."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)
