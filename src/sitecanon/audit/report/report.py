"""The result of an audit, as callers get it."""

from dataclasses import asdict
from typing import Any

from sitecanon.audit.report.markdown import comment
from sitecanon.audit.report.outcome import Outcome

_CAUSE_KEYS = (
    *("code", "severity", "title", "target", "pages", "indexable", "template"),
    *("findings", "message", "fix", "examples", "id"),
)


class Report(Outcome):
    """What an audit found, with its forms as JSON and as Markdown."""

    def as_dict(self) -> dict[str, Any]:
        """Give what `--json` prints."""
        cause_keys = [*_CAUSE_KEYS, *(["new"] if self.baseline else [])]
        document = {
            "causes": [{name: getattr(cause, name) for name in cause_keys} for cause in self.causes],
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
                "unseen": sum(changes.unseen.values()),
                "lost_pages": changes.lost_pages,
                "new_errors": self.new_errors,
                "new_counts": dict(changes.new),
                "fixed_counts": dict(changes.fixed),
                "unseen_counts": dict(changes.unseen),
            }
        return document | {"fingerprints": self.fingerprints, "snapshot": asdict(self.snapshot)}

    def markdown(self) -> str:
        """Give what `--markdown` prints."""
        return comment(self)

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
