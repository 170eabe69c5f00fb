"""From the facts to a report: run the checks, apply `--ignore` and `--baseline`, and write the report's files."""

import os
from collections.abc import Collection, Sequence

from sitecanon.audit.check import Severity
from sitecanon.audit.checks import CHECKS
from sitecanon.audit.findings import findings_of, fingerprints_of, run_checks
from sitecanon.audit.report.baseline import compare_with_baseline, read_baseline
from sitecanon.audit.report.files import ReportFiles
from sitecanon.audit.report.report import Interrupted, Report
from sitecanon.crawl.coverage import Coverage
from sitecanon.crawl.facts import Facts
from sitecanon.errors import RuleError, suggest

MAX_FINDINGS = 100

_COUNTS = "SELECT code, count(*), bool_or(severity = 'error') FROM findings GROUP BY code"
_ERRORS = """
SELECT count(*), count(*) FILTER (coalesce(is_new, true)) FROM findings
WHERE severity = 'error' AND list_contains(?::VARCHAR[], code)
"""


class Reporter:
    """Holds the options of a report. Making one checks them, so that a long audit cannot end at a mistyped one."""

    def __init__(
        self, ignore: Collection[str], max_findings: int, files: ReportFiles, baseline: str | os.PathLike[str] | None
    ) -> None:
        self._ignored = _known_codes(ignore)
        self._max_findings = max_findings
        self._files = files
        self._baseline = None if baseline is None else read_baseline(baseline)

    def report(
        self, facts: Facts, coverage: Coverage | None, *, files: int, urls: int, subjects: Sequence[str]
    ) -> Report:
        """Judge the facts, and write the report's files. `subjects` say what was audited.

        Raises `Interrupted` after Ctrl-C: what was not seen has not passed, so no caller may take it for a result.
        """
        run_checks(facts, coverage.mode if coverage else "sitemaps")
        report = self._summary(facts, coverage, files, urls)
        self._files.write(report, facts, subjects)
        if coverage and coverage.interrupted:
            raise Interrupted(report)
        return report

    def _summary(self, facts: Facts, coverage: Coverage | None, files: int, urls: int) -> Report:
        """Count the findings, mark those that the baseline lacks, and take the first few of each code."""
        totals: dict[str, int] = {}
        severities: dict[str, Severity] = {}
        for code, count, has_error in facts.rows(_COUNTS):
            totals[code] = count
            severities[code] = "error" if has_error else "warning"
        codes = sorted((code for code in CHECKS if code in totals), key=lambda code: severities[code] != "error")
        counts = {code: totals[code] for code in codes if code not in self._ignored}
        changes = compare_with_baseline(self._baseline, facts, counts, coverage) if self._baseline else None
        [(errors, new_errors)] = facts.rows(_ERRORS, [list(counts)])
        digests = bytearray()
        for code in counts:
            for fingerprint in fingerprints_of(facts, code):
                digests += fingerprint
        return Report(
            files=files,
            urls=urls,
            counts=counts,
            findings=tuple(finding for code in counts for finding in findings_of(facts, code, self._max_findings)),
            ignored={code: totals[code] for code in codes if code in self._ignored},
            coverage=coverage,
            errors=errors,
            new_errors=new_errors,
            baseline=changes,
            severities={code: severities[code] for code in counts},
            _digests=bytes(digests),
        )


def _known_codes(ignore: Collection[str]) -> frozenset[str]:
    codes = frozenset([ignore] if isinstance(ignore, str) else ignore)
    unknown = min(codes - CHECKS.keys(), default=None)
    if unknown is not None:
        raise RuleError(f'"{unknown}" is not the code of a finding. {suggest(unknown, CHECKS)}')
    return codes
