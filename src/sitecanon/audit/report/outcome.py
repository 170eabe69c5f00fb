"""What an audit found."""

from dataclasses import dataclass, field

from sitecanon.audit.causes import Cause
from sitecanon.audit.findings import Finding
from sitecanon.audit.report.changes import Changes
from sitecanon.audit.report.snapshot import Snapshot
from sitecanon.crawl.coverage import Coverage


@dataclass(frozen=True)
class Outcome:
    causes: tuple[Cause, ...]
    """All of them, the worst first."""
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
    errors: int
    new_errors: int
    """The errors that decide the exit status: those that the baseline lacks, or all without a baseline."""
    baseline: Changes | None
    snapshot: Snapshot = field(repr=False)
    _digests: bytes = field(repr=False)

    @property
    def warnings(self) -> int:
        return sum(self.counts.values()) - self.errors

    @property
    def fingerprints(self) -> list[str]:
        """For every finding, past the cap too, a digest of its code, URL and target."""
        return self._digests.hex(" ", 8).split()
