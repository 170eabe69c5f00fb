"""What publishing reports to its caller."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from sitecanon.diff.sections import Diff
from sitecanon.errors import PublishError

Outcome = Literal["published", "unchanged", "dry_run", "held", "failed", "locked"]
SUCCESSES = ("published", "unchanged")
_KINDS = ("added", "removed", "changed")


@dataclass(frozen=True)
class OriginResult:
    """One host's part of a build."""

    urls: int
    location: str
    """Its web root."""
    index_url: str | None
    """The URL of its index, or None for a host that has no file to name."""


@dataclass(frozen=True)
class BuildResult:
    """What a build made, and what became of it."""

    outcome: Outcome
    location: str
    """The web root."""
    release: str | None = None
    """The release that is live after this run."""
    urls: int = 0
    files: int = 0
    """Sitemap files, not counting the index."""
    sections: dict[str, int] = field(default_factory=dict)
    """URLs by section."""
    diff: Diff = field(default_factory=Diff)
    """The changes from the release that was live before this run."""
    excluded: dict[str, int] = field(default_factory=dict)
    """Rows left out, by reason."""
    warnings: list[str] = field(default_factory=list)
    index_url: str | None = None
    """What the `Sitemap:` line of robots.txt should name."""
    error: str | None = None
    origins: dict[str, OriginResult] = field(default_factory=dict)
    """Each host's part, by origin, `site.origin` first."""

    @property
    def added(self) -> int:
        return self.diff.added

    @property
    def removed(self) -> int:
        return self.diff.removed

    @property
    def changed(self) -> int:
        return self.diff.changed

    def as_dict(self) -> dict[str, Any]:
        diff = self.diff.as_dict()
        return {**asdict(self), **{kind: diff[kind] for kind in _KINDS}, "diff": diff}


class NotPublishedError(PublishError):
    """A build was held, failed or found another at work. `result.outcome` says which."""

    def __init__(self, result: BuildResult) -> None:
        super().__init__(result)
        self.result = result

    def __str__(self) -> str:
        return self.result.error or self.result.outcome


@dataclass(frozen=True)
class KeptRelease:
    """A release that `diff` and `rollback` can name."""

    release: str
    created: str
    origin: str
    urls: int
    files: int
    live: bool
    pinned: bool
    damaged: bool = False
    """Whether its manifest cannot be read. Nothing else is then known of it, and it cannot be restored."""

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class Notification:
    """What one search engine was told."""

    engine: str
    sent: int
    pending: int
    """URLs kept for the next time."""
    error: str | None
    warning: str | None = None
    """A warning about URLs that the engine did accept."""

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)
