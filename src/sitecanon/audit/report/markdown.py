"""A report for a pull request's comment or a CI summary. A site's own text stands only in code spans."""

from collections import Counter
from collections.abc import Iterator, Sequence

from sitecanon.audit.causes import Cause
from sitecanon.audit.report import wording
from sitecanon.audit.report.outcome import Outcome
from sitecanon.plain_text import MAX_COMMENT_LENGTH, code_span
from sitecanon.plurals import counted

_IN_FULL = 10
_EXAMPLES = 3
_ROOM_FOR_COUNTS = 10_000


def comment(report: Outcome) -> str:
    """Write the first causes in full, and fold the others away on a line each. Those that do not fit are counted."""
    causes = wording.new_first(report.causes)
    blocks = [f"### sitecanon: {wording.verdict(report)}.", *_summary(report)]
    if causes:
        blocks.append("\n".join(map(_in_full, causes[:_IN_FULL])))
    if causes[_IN_FULL:]:
        room = MAX_COMMENT_LENGTH - _ROOM_FOR_COUNTS - sum(map(len, blocks))
        blocks += _folded(causes[_IN_FULL:], room)
    return "\n\n".join(blocks) + "\n"


def _summary(report: Outcome) -> Iterator[str]:
    yield f"{wording.totals(report)}."
    yield from (f"**{sentence.removesuffix('.')}.**" for sentence in wording.since_baseline(report))
    if report.coverage:
        yield report.coverage.counts
        if report.coverage.cut_short:
            yield f"> The crawl was cut short: {code_span(report.coverage.cut_short)}"
        yield from (f"> {code_span(note)}" for note in report.coverage.notes)
    if report.ignored:
        yield f"{wording.ignored(report)}."


def _in_brief(cause: Cause) -> str:
    novelty = wording.novelty(cause)
    label = cause.severity.capitalize() + (f" ({novelty})" if novelty else "")
    target = f": {code_span(cause.target)}" if cause.target else ""
    details = "; ".join(filter(None, (wording.reach(cause), code_span(cause.code))))
    return f"- **{label}: {cause.title}**{target} — {details}"


def _in_full(cause: Cause) -> str:
    examples = ", ".join(map(code_span, cause.examples[:_EXAMPLES]))
    items = [code_span(cause.message), examples and f"For example: {examples}", f"Fix: {cause.fix}"]
    return "\n  - ".join(filter(None, [_in_brief(cause), *items]))


def _folded(causes: Sequence[Cause], room: int) -> Iterator[str]:
    lines = []
    for line in map(_in_brief, causes):
        room -= len(line) + 1
        if room < 0:
            break
        lines.append(line)
    yield f"<details><summary>{counted(len(causes), 'more cause')}</summary>"
    yield "\n".join(lines)
    yield "</details>"
    left_out = Counter(cause.title for cause in causes[len(lines) :])
    if left_out:
        yield "These do not fit in a comment, and `--html` and `--json` list them:"
        yield "\n".join(f"- {title}: {counted(count, 'more cause')}" for title, count in left_out.items())
