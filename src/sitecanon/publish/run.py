"""One build: its draft, the guards' verdict on it, and its outcome, wherever it is published."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from sitecanon.diff.url_sets import ReleaseComparison
from sitecanon.errors import RuleError, describe
from sitecanon.manifest import Built, Release, Shard
from sitecanon.progress import Progress
from sitecanon.publish.guards import Overrides, reasons_to_hold
from sitecanon.publish.metrics import write_metrics
from sitecanon.publish.peaks import Peak, Sizes, carried_on, highest
from sitecanon.publish.result import SUCCESSES, BuildResult, NotPublishedError, OriginResult
from sitecanon.publish.stores.store import LockedError
from sitecanon.rules.schema.publish import Publish
from sitecanon.urls.times import write_time

Builder = Callable[[Release | None, Path, Callable[[Shard], bool]], Built]
"""Given the live release, an empty folder, and a test of whether the store has one of its shards intact."""

_CLOCK_SKEW = timedelta(minutes=10)
_NO_URL = "The build found no URL, and an empty sitemap is never published. Check its input and what it excluded."


@dataclass
class Run:
    """`result` and `live` are kept up to date, so that a run that fails can still say how far it came."""

    settings: Publish
    rules_folder: Path
    overrides: Overrides
    dry_run: bool
    clock: Callable[[], datetime]
    progress: Progress
    result: BuildResult = field(default_factory=lambda: BuildResult("failed", ""))
    live: Release | None = None
    peaks: list[Peak] = field(default_factory=list)
    """The recent sizes of the sections. `may_publish` brings them up to date, for its caller to store."""

    @property
    def now(self) -> datetime:
        return self.clock().astimezone(UTC)

    def note(self, **fields: object) -> None:
        self.result = replace(self.result, **fields)  # type: ignore[arg-type]

    def warn(self, message: str) -> None:
        self.note(warnings=[*self.result.warnings, message])

    @contextmanager
    def reporting(self, out: str, location: str) -> Iterator[None]:
        """Write the metrics however the run ends, and raise `NotPublishedError` unless it succeeded."""
        started, cause = time.monotonic(), None
        self.note(location=location)
        try:
            yield
        except RuleError:
            raise
        except Exception as error:
            cause = error
            if self.result.outcome in SUCCESSES:
                self.warn(f"The release is live, but the run did not finish. {describe(error)}")
            else:
                self.note(outcome="locked" if isinstance(error, LockedError) else "failed", error=describe(error))
        finally:
            self._write_metrics(out, time.monotonic() - started)
        if self.result.error:
            raise NotPublishedError(self.result) from cause

    def draft(
        self,
        build: Builder,
        previous: Release | None,
        work: Path,
        is_stored: Callable[[Shard], bool],
        web_root: Callable[[str], str],
    ) -> Built:
        """Call the builder, and describe its release in `result`. `web_root` gives an origin's location."""
        (staging := work / "draft").mkdir()
        built = build(previous and _without_future_dates(previous, self.now), staging, is_stored)
        release = built.draft.release
        origins = {
            host.origin: OriginResult(
                urls=sum(shard.urls for shard in release.shards_of(host.origin)),
                location=web_root(host.origin),
                index_url=host.origin + release.index_path if host.index_xml else None,
            )
            for host in release.hosts
        }
        self.note(
            urls=release.urls,
            files=len(release.shards),
            sections=release.sections,
            excluded=built.excluded,
            warnings=[*self.result.warnings, *built.warnings],
            index_url=origins[release.origin].index_url,
            origins=origins,
        )
        self.progress("Comparing with the live release", 0, None)
        return built

    def may_publish(self, previous: Release | None, built: Built, comparison: ReleaseComparison, pinned: bool) -> bool:
        """Apply the guards. Where they or `--dry-run` end the run, `result` says so."""
        release = built.draft.release
        holds = list(built.holds)
        if not release.shards:
            holds = holds or [_NO_URL]
        elif previous:
            holds += self._guard(previous, release, comparison, pinned)
        hold = " ".join(holds) or None
        self.note(diff=comparison.diff, error=hold)
        if hold or self.dry_run:
            self.note(outcome="held" if hold else "dry_run")
        return not (hold or self.dry_run)

    def _guard(self, previous: Release, release: Release, comparison: ReleaseComparison, pinned: bool) -> list[str]:
        today = self.now.date()
        days = self.settings.peak_days
        sizes = Sizes(previous.counts, release.counts, comparison.lost)
        known = [] if pinned else self.peaks  # They may be those of releases that were rolled back.
        self.peaks = [] if self.overrides.allow_shrink else carried_on(known, sizes, today, days)
        peaks = highest(known, today, days)
        return list(reasons_to_hold(previous, release, sizes, peaks, pinned, self.settings, self.overrides))

    def _write_metrics(self, out: str, seconds: float) -> None:
        if not self.settings.metrics or self.dry_run:  # A trial must not raise or clear the real job's alerts.
            return
        file = self.rules_folder / self.settings.metrics
        try:
            write_metrics(file, out, self.result.outcome, self.live, self.now, seconds)
        except OSError as error:
            self.warn(f"publish.metrics: {file} was not written: {error.strerror}.")


def _without_future_dates(release: Release, now: datetime) -> Release:
    """An unchanged file keeps its date in the index, so one that a wrong clock gave would stay for years."""
    shards = (
        replace(shard, changed=write_time(now)) if datetime.fromisoformat(shard.changed) > now + _CLOCK_SKEW else shard
        for shard in release.shards
    )
    return replace(release, shards=tuple(shards))
