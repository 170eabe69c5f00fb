"""From the facts to a report: run the checks, apply `--ignore` and `--baseline`, find causes, and write the files."""

import os
from collections.abc import Collection, Sequence

from sitecanon.audit.causes import EXAMPLES, find_causes
from sitecanon.audit.checks import CHECKS
from sitecanon.audit.findings import findings_of, fingerprints_of, run_checks
from sitecanon.audit.report.baseline import read_baseline
from sitecanon.audit.report.changes import compare_with_baseline
from sitecanon.audit.report.files import ReportFiles
from sitecanon.audit.report.report import Interrupted, Report
from sitecanon.audit.report.snapshot import sites_of, take_snapshot
from sitecanon.crawl.coverage import Coverage
from sitecanon.crawl.facts import Facts
from sitecanon.errors import RuleError, suggest

_MAX_FINDINGS = 100

_COUNTS = """
SELECT code, count(*) FROM findings GROUP BY code
ORDER BY bool_or(severity = 'error') DESC, list_position(?::VARCHAR[], code)
"""
_ERRORS = "SELECT count(*), count(*) FILTER (coalesce(is_new, true)) FROM reported WHERE severity = 'error'"


class Reporter:
    """Holds the options of a report. Making one checks them, so that a long audit cannot end at a mistyped one."""

    def __init__(
        self,
        ignore: Collection[str],
        max_findings: int | None,
        files: ReportFiles,
        baseline: str | os.PathLike[str] | None,
    ) -> None:
        self._ignored = _known_codes(ignore)
        self._findings_per_code = _MAX_FINDINGS if max_findings is None else max_findings
        self._findings_per_cause = max_findings or EXAMPLES
        self._files = files
        self._baseline = None if baseline is None else read_baseline(baseline)
        self._sites: list[str] = []

    def identify_sites(self, facts: Facts, folders: Sequence[str], roots: Sequence[str] = ()) -> None:
        """Note which sites are audited, before any page is requested. Raises RuleError for another site's baseline."""
        self._sites = sites_of(facts, folders, roots)
        if self._baseline:
            self._baseline.require_site(self._sites)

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
        """Count the findings, mark those that the baseline lacks, and group them by cause."""
        totals = dict(facts.rows(_COUNTS, [list(CHECKS)]))
        counts = {code: count for code, count in totals.items() if code not in self._ignored}
        codes = list(counts)
        changes = None
        if self._baseline:
            changes = compare_with_baseline(self._baseline, facts, codes, self._sites, coverage)
        causes = find_causes(facts, codes, self._findings_per_cause)
        [(errors, new_errors)] = facts.rows(_ERRORS)
        digests = bytearray()
        for code in counts:
            for fingerprint in fingerprints_of(facts, code):
                digests += fingerprint
        return Report(
            causes=causes,
            files=files,
            urls=urls,
            counts=counts,
            findings=tuple(finding for code in counts for finding in findings_of(facts, code, self._findings_per_code)),
            ignored={code: count for code, count in totals.items() if code in self._ignored},
            coverage=coverage,
            errors=errors,
            new_errors=new_errors,
            baseline=changes,
            snapshot=take_snapshot(facts, self._sites, codes, has_pages=bool(coverage)),
            _digests=bytes(digests),
        )


def _known_codes(ignore: Collection[str]) -> frozenset[str]:
    codes = frozenset([ignore] if isinstance(ignore, str) else ignore)
    unknown = min(codes - CHECKS.keys(), default=None)
    if unknown is not None:
        raise RuleError(f'"{unknown}" is not the code of a finding. {suggest(unknown, CHECKS)}')
    return codes
