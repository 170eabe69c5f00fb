"""One build's settings, and the record of how far it came."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from sitecanon.diff.url_sets import UrlSet
from sitecanon.errors import RuleError, Stopped, describe
from sitecanon.manifest import Draft, Release
from sitecanon.progress import Progress
from sitecanon.publish.disk_errors import explaining_disk_errors
from sitecanon.publish.guards import NoPreviousError, Verdict
from sitecanon.publish.metrics import LiveCounts, write_metrics
from sitecanon.publish.publisher import Publisher
from sitecanon.publish.result import SUCCESSES, BuildResult, NotPublishedError, OriginResult
from sitecanon.publish.stores.store import LockedError
from sitecanon.rules.model import Settings


@dataclass
class Run:
    """One build in progress.

    `result` and `live_counts` are kept up to date, so that a run that fails can still say how far it came.
    """

    settings: Settings
    dry_run: bool
    clock: Callable[[], datetime]
    progress: Progress
    result: BuildResult = field(default_factory=lambda: BuildResult("failed", ""))
    live_counts: LiveCounts | None = None

    @property
    def now(self) -> datetime:
        return self.clock().astimezone(UTC)

    @contextmanager
    def reporting(self, publisher: Publisher) -> Iterator[None]:
        """Write the metrics however the run ends, and raise `NotPublishedError` unless it succeeded."""
        started = time.monotonic()
        cause = None
        self.note(location=publisher.web_root())
        try:
            with explaining_disk_errors(publisher.place, self.settings.scratch):
                yield
        except RuleError:
            raise
        except Stopped:
            if self.result.outcome not in SUCCESSES:
                raise
            self.warn("The release is live, but the run was stopped before it finished.")
        except NoPreviousError as error:
            self.live_counts = LiveCounts(None, {})
            self.note(outcome="held", error=str(error))
        except Exception as error:
            cause = error
            if self.result.outcome in SUCCESSES:
                self.warn(f"The release is live, but the run did not finish. {describe(error)}")
            else:
                self.note(outcome="locked" if isinstance(error, LockedError) else "failed", error=describe(error))
        finally:
            self._write_metrics_if_configured(publisher.place, time.monotonic() - started)
        if self.result.error:
            raise NotPublishedError(self.result) from cause

    def note(self, **fields: object) -> None:
        """Set fields of `result`."""
        self.result = replace(self.result, **fields)  # type: ignore[arg-type]

    def warn(self, message: str) -> None:
        self.note(warnings=[*self.result.warnings, message])

    def note_live(self, release: Release) -> None:
        """Record which release is live, for the result and the metrics."""
        self.live_counts = LiveCounts(release.created, UrlSet.of(release).sections)
        self.note(release=release.id or None)

    def note_draft(self, draft: Draft, publisher: Publisher) -> None:
        """Put the draft's counts, warnings and locations into `result`."""
        release = draft.release
        origins = {
            host.origin: OriginResult(
                urls=sum(shard.urls for shard in release.shards_of(host.origin)),
                location=publisher.web_root(host.origin),
                index_url=host.origin + release.index_path if host.index_xml else None,
            )
            for host in release.hosts
        }
        self.note(
            urls=release.urls,
            files=len(release.shards),
            sections=UrlSet.of(release).sections,
            excluded=draft.excluded,
            warnings=[*self.result.warnings, *draft.warnings],
            index_url=origins[release.origin].index_url,
            origins=origins,
        )

    def note_verdict(self, verdict: Verdict) -> None:
        """Put the diff into `result`, and the outcome too if a guard or a dry run ends the build here."""
        self.note(diff=verdict.diff)
        if verdict.holds:
            self.note(outcome="held", error=" ".join(verdict.holds))
        elif self.dry_run:
            self.note(outcome="dry_run")

    def _write_metrics_if_configured(self, place: str, seconds: float) -> None:
        """Write the `publish.metrics` file, except in a dry run. A failure is only a warning."""
        name = self.settings.publish.metrics
        if not name or self.dry_run:  # A trial must not raise or clear the real job's alerts.
            return
        file = self.settings.folder / name
        try:
            write_metrics(file, place, self.result.outcome, self.live_counts, self.now, seconds)
        except OSError as error:
            self.warn(f"publish.metrics: {file} was not written: {error.strerror}.")
