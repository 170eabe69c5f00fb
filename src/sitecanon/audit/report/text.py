"""A report for the terminal."""

from collections.abc import Iterator
from itertools import groupby

from sitecanon.audit.causes import Cause
from sitecanon.audit.findings import Finding
from sitecanon.audit.report import wording
from sitecanon.audit.report.outcome import Outcome
from sitecanon.plain_text import printable

_IN_FULL = 10
_SHOWN = 3

Line = tuple[str, str]
"""A role, which is `error`, `warning`, `fix`, `total` or none, and a text."""


def lines(report: Outcome, shown: int | None = None) -> Iterator[Line]:
    """Write every cause, and then the totals. With `shown`, each cause is written in full with that many findings."""
    for role, text in (*_cause_lines(report, shown), *_closing_lines(report)):
        yield role, printable(text)


def _cause_lines(report: Outcome, shown: int | None) -> Iterator[Line]:
    """Write the worst causes and the first of each code in full, and the others on a line each."""
    codes = set()
    follows_brief = False
    for rank, cause in enumerate(wording.new_first(report.causes)):
        is_brief = shown is None and rank >= _IN_FULL and cause.code in codes
        codes.add(cause.code)
        if is_brief:
            yield "", _in_brief(cause)
        else:
            if follows_brief:
                yield "", ""
            yield from _in_full(cause, _SHOWN if shown is None else shown)
        follows_brief = is_brief
    if follows_brief:
        yield "", ""


def _heading(cause: Cause) -> str:
    novelty = wording.novelty(cause)
    label = f"{cause.severity} ({novelty})" if novelty else cause.severity
    return ": ".join(filter(None, (label, cause.title, cause.target)))


def _in_brief(cause: Cause) -> str:
    example = next((f"such as {place}" for place in cause.examples if place != cause.target), "")
    details = ", ".join(filter(None, (wording.reach(cause), example)))
    return f"{_heading(cause)}  {details}".rstrip()


def _in_full(cause: Cause, shown: int) -> Iterator[Line]:
    """Write a cause's heading, reach, first findings and fix. Findings with one message share it."""
    yield cause.severity, _heading(cause)
    yield "", "  " + f"{wording.reach(cause)} [{cause.code}]".lstrip()
    findings = cause.first_findings[:shown]
    for message, alike in groupby(findings, lambda finding: finding.message):
        yield "", f"  {message}"
        yield from (("", f"    {where}") for where in map(_where, alike) if where)
    if findings and cause.findings > len(findings):
        yield "", f"    ... and {cause.findings - len(findings):,} more"
    yield "fix", f"  Fix: {cause.fix}"
    yield "", ""


def _where(finding: Finding) -> str:
    return "  ".join(filter(None, dict.fromkeys((finding.place, finding.url))))


def _closing_lines(report: Outcome) -> Iterator[Line]:
    if report.causes or wording.is_incomplete(report):
        yield "total", f"{wording.verdict(report)}."
    if report.coverage:
        yield "", str(report.coverage)
        yield from (("", note) for note in report.coverage.notes)
    if report.ignored:
        yield "", wording.ignored(report)
    yield "total", wording.totals(report)
    yield from (("total", sentence) for sentence in wording.since_baseline(report))
