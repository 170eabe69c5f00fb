"""The result of a check."""

from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass
from typing import Any

from sitecanon.check.coverage import Coverage
from sitecanon.check.findings import KINDS, Severity
from sitecanon.check.ledger import Ledger
from sitecanon.errors import RuleError, suggest

MAX_FINDINGS = 100


@dataclass(frozen=True)
class Finding:
    code: str
    severity: Severity
    file: str | None
    line: int | None
    """Where the entry starts."""
    url: str | None
    message: str


@dataclass(frozen=True)
class Report:
    files: int
    urls: int
    counts: dict[str, int]
    """Findings by code, errors first. Always complete."""
    findings: tuple[Finding, ...]
    """The first few of each code."""
    ignored: dict[str, int]
    """The counts of the codes that were asked to be ignored."""
    coverage: Coverage | None
    """None where no page was to be fetched."""

    @property
    def errors(self) -> int:
        return sum(count for code, count in self.counts.items() if KINDS[code].severity == "error")

    @property
    def warnings(self) -> int:
        return sum(self.counts.values()) - self.errors

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        findings = [asdict(finding) for finding in self.findings]
        return asdict(self) | {"findings": findings, "errors": self.errors, "warnings": self.warnings}


def known_codes(ignore: Collection[str]) -> frozenset[str]:
    codes = frozenset([ignore] if isinstance(ignore, str) else ignore)
    for code in sorted(codes - KINDS.keys()):
        raise RuleError(f'"{code}" is not the code of a finding. {suggest(code, KINDS)}')
    return codes


def summarise(
    ledger: Ledger, files: int, urls: int, coverage: Coverage | None, ignore: Collection[str], max_findings: int
) -> Report:
    ledger.flush()
    found = dict(ledger.database.execute("SELECT code, count(*) FROM findings GROUP BY code").fetchall())
    codes = sorted((code for code in KINDS if code in found), key=lambda code: KINDS[code].severity)
    counts = {code: found[code] for code in codes if code not in ignore}
    findings = tuple(finding for code in counts for finding in findings_of(ledger, code, max_findings))
    return Report(files, urls, counts, findings, {code: found[code] for code in codes if code in ignore}, coverage)


def findings_of(ledger: Ledger, code: str, limit: int | None = None) -> Iterator[Finding]:
    kind = KINDS[code]
    query = "SELECT file, line, url, detail FROM findings WHERE code = ? ORDER BY ALL LIMIT ?"
    for file, line, url, detail in ledger.rows(query, code, limit):
        name = None if file is None else ledger.files[file]
        yield Finding(code, kind.severity, name, line, url, kind.message.format(detail))
