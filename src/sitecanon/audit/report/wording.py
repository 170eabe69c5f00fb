"""The sentences that the terminal, Markdown and HTML share."""

from sitecanon.audit.causes import Cause
from sitecanon.audit.report.outcome import Outcome
from sitecanon.plurals import counted


def verdict(report: Outcome) -> str:
    """Sum a report up in a headline. It counts causes, not findings."""
    to_fix = sum(cause.severity == "error" for cause in report.causes)
    to_review = len(report.causes) - to_fix
    if "site-closed" in report.counts:
        return "The site is closed to search engines"
    if to_fix:
        result = f"{counted(to_fix, 'thing')} to fix" + (f", and {to_review:,} to review" if to_review else "")
    elif to_review:
        result = f"no errors, and {counted(to_review, 'thing')} to review"
    else:
        result = _clean_result(report)
    return f"Incomplete: {result}" if is_incomplete(report) else result.capitalize()


def _clean_result(report: Outcome) -> str:
    if is_incomplete(report):
        return "no fault in the part that was checked"
    if not report.coverage:
        return "nothing to fix in the sitemaps"
    return "nothing to fix in the sample" if report.coverage.sampled < report.coverage.listed else "nothing to fix"


def is_incomplete(report: Outcome) -> bool:
    """Tell whether an audit saw less than it set out to see."""
    is_cut_short = report.coverage and report.coverage.cut_short
    return bool(is_cut_short) or "unreachable" in report.counts | report.ignored


def reach(cause: Cause) -> str:
    """Say how many pages a cause touches, and whether they share a template. Empty where it touches none."""
    if not cause.pages:
        return ""
    indexable = f" ({cause.indexable:,} indexable)" if cause.indexable < cause.pages else ""
    template = ", probably in a shared template" if cause.template else ""
    return f"{counted(cause.pages, 'page')}{indexable}{template}"


def novelty(cause: Cause) -> str:
    """Say how much of a cause the baseline lacks. Empty where it has all of it."""
    if not cause.new:
        return ""
    return "new" if cause.new == cause.findings else f"{cause.new:,} new"


def totals(report: Outcome) -> str:
    """Count what was checked, and the findings."""
    checked = f"{counted(report.files, 'file')}, {counted(report.urls, 'URL')}"
    if report.coverage and not report.urls:
        checked = f"{counted(report.coverage.answered, 'URL')} checked, none listed in a sitemap"
    return f"{checked}: {counted(report.errors, 'error')}, {counted(report.warnings, 'warning')}"


def ignored(report: Outcome) -> str:
    counts = ", ".join(f"{code} ({count:,})" for code, count in report.ignored.items())
    return counts and f"Ignored: {counts}"


def since_baseline(report: Outcome) -> list[str]:
    """Count the changes since the baseline, and say what else a reader should know of them."""
    changes = report.baseline
    if not changes:
        return []
    new_warnings = sum(changes.new.values()) - report.new_errors
    counts = [
        counted(report.new_errors, "new error"),
        counted(new_warnings, "new warning"),
        f"{sum(changes.fixed.values()):,} fixed",
    ]
    if changes.unseen:
        counts.append(f"{sum(changes.unseen.values()):,} no longer seen")
    sentences = [f"Since the baseline: {', '.join(counts)}"]
    if changes.lost_pages:
        sentences.append(f"{counted(changes.lost_pages, 'page')} could be indexed then, and cannot now.")
    if changes.limitation:
        sentences.append(f"Nothing counts as fixed, because {changes.limitation}.")
    return sentences


def new_first(causes: tuple[Cause, ...]) -> list[Cause]:
    """Put the causes with new findings first, since a run with a baseline is read for those."""
    return sorted(causes, key=lambda cause: not cause.new)
