"""The result of an audit."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from sitecanon.audit.check import Severity
from sitecanon.audit.findings import Finding
from sitecanon.audit.report.baseline import Changes
from sitecanon.crawl.coverage import Coverage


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
    errors: int
    new_errors: int
    """The errors that decide the exit status: those that the baseline lacks, or all without a baseline."""
    baseline: Changes | None = None
    severities: Mapping[str, Severity] = field(default_factory=dict, repr=False)
    """The worst severity among the findings of each code in `counts`."""
    _digests: bytes = field(default=b"", repr=False)

    @property
    def warnings(self) -> int:
        return sum(self.counts.values()) - self.errors

    @property
    def fingerprints(self) -> list[str]:
        """For every finding, past the cap too, a digest of its code, URL and target."""
        return self._digests.hex(" ", 8).split()

    def as_dict(self) -> dict[str, Any]:
        """Give what `--json` prints."""
        document = {
            "files": self.files,
            "urls": self.urls,
            "counts": dict(self.counts),
            "findings": [{name: getattr(finding, name) for name in self.finding_keys} for finding in self.findings],
            "ignored": dict(self.ignored),
            "coverage": self.coverage and asdict(self.coverage, dict_factory=_with_lists),
            "errors": self.errors,
            "warnings": self.warnings,
        }
        changes = self.baseline
        if changes:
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
        """The attributes of each finding that JSON and CSV give."""
        return ["code", "severity", "file", "line", "url", "message", *(["new"] if self.baseline else [])]


def _with_lists(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return {name: list(value) if isinstance(value, tuple) else value for name, value in fields}


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped the requests. `report` holds what was seen, and its files have been written."""

    def __init__(self, report: Report) -> None:
        super().__init__()
        self.report = report
