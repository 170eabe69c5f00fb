"""One build, from reading the live release to the outcome."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path

from sitecanon.errors import RuleError
from sitecanon.manifest import Built, Draft, Release, Shard
from sitecanon.progress import Progress
from sitecanon.publish.archive import LostListError, fetch_lists, holds_shard, live_state, read_release
from sitecanon.publish.diff import Comparison, Scratch, compare, compare_counts
from sitecanon.publish.guards import Overrides, reason_to_hold
from sitecanon.publish.result import BuildResult
from sitecanon.publish.state import State
from sitecanon.publish.store import Store
from sitecanon.publish.switch import Switch
from sitecanon.rules.publishing import Publish

Builder = Callable[[Release | None, Path, Callable[[Shard], bool]], Built]
"""Given the live release, an empty folder, and a test of whether the store has one of its shards intact."""


@dataclass
class Run:
    """`result` and `live` are kept up to date, so that a run that fails can still say how far it came."""

    store: Store
    settings: Publish
    overrides: Overrides
    scratch: Scratch
    clock: Callable[[], datetime]
    progress: Progress
    result: BuildResult
    live: Release | None = None

    def perform(self, build: Builder, work: Path, dry_run: bool) -> None:
        base = live_state(self.store)
        previous = self.live = read_release(self.store, base, base.live) if base.live else None
        self.result = replace(self.result, release=base.live)

        (staging := work / "draft").mkdir()
        built = build(previous, staging, lambda shard: holds_shard(self.store, base, shard))
        release = built.draft.release
        self._refuse_stable_names(release)
        self.result = replace(
            self.result,
            urls=release.urls,
            files=len(release.shards),
            sections=release.sections,
            excluded=built.excluded,
            warnings=[*self.result.warnings, *built.warnings],
            index_url=release.origin + release.index_path,
        )

        comparison = self._compare(base, built.draft, work)
        hold = reason_to_hold(previous, release, comparison.lost, base.pinned, self.settings, self.overrides)
        hold = " ".join(filter(None, (*built.holds, hold))) or None
        self.result = replace(self.result, diff=comparison.diff, error=hold)
        if hold or dry_run:
            self.result = replace(self.result, outcome="held" if hold else "dry_run")
            return

        now = self.clock().astimezone(UTC)
        release = previous if previous and _same_files(previous, release) else _named(release, now)
        Switch(self.store, base, previous, self.settings, now, work, self.progress).publish(release, built.draft.folder)
        self.live = release
        self.result = replace(
            self.result, outcome="unchanged" if release is previous else "published", release=release.id
        )

    def warn(self, message: str) -> None:
        self.result = replace(self.result, warnings=[*self.result.warnings, message])

    def _refuse_stable_names(self, release: Release) -> None:
        if not self.store.switches_root and any("{hash}" not in shard.series for shard in release.shards):
            raise RuleError(
                "sitemap.files: object storage cannot replace several files at once, so their names need {hash}. "
                'Set files = "/sitemap-{section}-{n}-{hash}.xml" under [sitemap].'
            )

    def _compare(self, base: State, draft: Draft, work: Path) -> Comparison:
        def fetch(names: list[str]) -> dict[str, Path]:
            staged = {name: file for name in names if (file := draft.folder / name).exists()}
            return staged | fetch_lists(self.store, base, set(names) - set(staged), work)

        self.progress("Comparing with the live release", 0, None)
        try:
            return compare(self.live, draft.release, fetch, self.scratch)
        except LostListError as error:
            self.warn(f"{error} The loss guard and the diff compare counts alone this time.")
            return compare_counts(self.live, draft.release)


def _same_files(old: Release, new: Release) -> bool:
    def files(release: Release) -> tuple[str, str, list[tuple[str, str, str]]]:
        return release.index_path, release.index_xml, [(s.path, s.digest, s.url_list) for s in release.shards]

    return files(old) == files(new)


def _named(release: Release, now: datetime) -> Release:
    return replace(release, id=f"{now:%Y%m%d-%H%M%S}-{sha256(release.dumps()).hexdigest()[:8]}")
