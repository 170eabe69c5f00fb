"""The result of a check."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from sitecanon.audit.coverage import Coverage
from sitecanon.audit.findings import KINDS, Severity
from sitecanon.audit.ledger import Ledger
from sitecanon.audit.report.baseline import Changes, EarlierReport, compare_with
from sitecanon.errors import RuleError, suggest

MAX_FINDINGS = 100

# A finding about a whole file has the file's name for its URL, without the folder, which may differ from run to run.
_FINGERPRINTED = """
CREATE TABLE fingerprinted AS
SELECT code, file, line, redacted(url) AS url, redacted(detail) AS detail, NULL::BOOLEAN AS is_new,
    left(md5(redacted(concat(code, ' ', coalesce(url, parse_filename(name)), ' ', target))), 16) AS fingerprint
FROM findings LEFT JOIN file_names USING (file)
"""
_IN_ORDER = "FROM fingerprinted WHERE code = ? ORDER BY is_new DESC, file, line, url, detail, fingerprint"


@dataclass(frozen=True)
class Finding:
    code: str
    severity: Severity
    file: str | None
    line: int | None
    """Where the entry starts."""
    url: str | None
    message: str
    new: bool | None = None
    """Whether the baseline lacks it. None without a baseline."""


@dataclass(frozen=True)
class Report:
    files: int
    urls: int
    counts: dict[str, int]
    """Findings by code, errors first. Always complete."""
    findings: tuple[Finding, ...]
    """The first few of each code, and of those the new ones first."""
    ignored: dict[str, int]
    """The counts of the codes that were asked to be ignored."""
    coverage: Coverage | None
    """None where no page was to be fetched."""
    baseline: Changes | None = None
    severities: Mapping[str, Severity] = field(default_factory=dict, repr=False)
    """For each code in `counts`."""
    _digests: bytes = field(default=b"", repr=False)

    @property
    def errors(self) -> int:
        return self._errors(self.counts)

    @property
    def warnings(self) -> int:
        return sum(self.counts.values()) - self.errors

    @property
    def new_errors(self) -> int:
        """The errors that decide the exit status: those that the baseline lacks, or all without a baseline."""
        return self._errors(self.baseline.new) if self.baseline else self.errors

    @property
    def fingerprints(self) -> list[str]:
        """For every finding, past the cap too, a digest of its code, URL and target."""
        return self._digests.hex(" ", 8).split()

    def _errors(self, counts: Mapping[str, int]) -> int:
        return sum(count for code, count in counts.items() if self.severities[code] == "error")

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        document = {
            "files": self.files,
            "urls": self.urls,
            "counts": dict(self.counts),
            "findings": [{name: getattr(finding, name) for name in self.finding_keys} for finding in self.findings],
            "ignored": dict(self.ignored),
            "coverage": self.coverage and asdict(self.coverage) | {"scope": list(self.coverage.scope)},
            "errors": self.errors,
            "warnings": self.warnings,
        }
        if changes := self.baseline:
            document["baseline"] = {
                "new": sum(changes.new.values()),
                "fixed": sum(changes.fixed.values()),
                "new_errors": self.new_errors,
                "new_counts": dict(changes.new),
                "fixed_counts": dict(changes.fixed),
            }
        return document | {"fingerprints": self.fingerprints}

    @property
    def finding_keys(self) -> list[str]:
        """What JSON and CSV give of each finding."""
        return ["code", "severity", "file", "line", "url", "message", *(["new"] if self.baseline else [])]


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped the requests. `report` holds what was seen, and its files have been written."""

    def __init__(self, report: Report) -> None:
        super().__init__()
        self.report = report


def unless_interrupted(report: Report) -> Report:
    """What was not seen has not passed, so a caller must not get a partial report in place of Ctrl-C."""
    if report.coverage and report.coverage.interrupted:
        raise Interrupted(report)
    return report


def known_codes(ignore: Collection[str]) -> frozenset[str]:
    codes = frozenset([ignore] if isinstance(ignore, str) else ignore)
    for code in sorted(codes - KINDS.keys()):
        raise RuleError(f'"{code}" is not the code of a finding. {suggest(code, KINDS)}')
    return codes


def summarise(
    ledger: Ledger,
    files: int,
    urls: int,
    coverage: Coverage | None,
    ignore: Collection[str],
    max_findings: int,
    earlier: EarlierReport | None = None,
) -> Report:
    ledger.flush()
    ledger.store_file_names()
    ledger.database.execute(_FINGERPRINTED)
    found = dict(ledger.database.execute("SELECT code, count(*) FROM findings GROUP BY code").fetchall())
    codes = sorted((code for code in KINDS if code in found), key=ledger.severities.__getitem__)
    counts = {code: found[code] for code in codes if code not in ignore}
    changes = compare_with(earlier, ledger, counts, coverage) if earlier else None
    digests = bytearray()
    for code in counts:
        for (fingerprint,) in ledger.rows(f"SELECT unhex(fingerprint) {_IN_ORDER}", code):
            digests += fingerprint
    return Report(
        files=files,
        urls=urls,
        counts=counts,
        findings=tuple(finding for code in counts for finding in findings_of(ledger, code, max_findings)),
        ignored={code: found[code] for code in codes if code in ignore},
        coverage=coverage,
        baseline=changes,
        severities={code: ledger.severities[code] for code in counts},
        _digests=bytes(digests),
    )


def findings_of(ledger: Ledger, code: str, limit: int | None = None) -> Iterator[Finding]:
    message, severity = KINDS[code].message, ledger.severities[code]
    query = f"SELECT file, line, url, detail, is_new {_IN_ORDER} LIMIT ?"
    for file, line, url, detail, new in ledger.rows(query, code, limit):
        name = None if file is None else ledger.files[file]
        yield Finding(code, severity, name, line, url, message.format(detail), new)
