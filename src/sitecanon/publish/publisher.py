"""A build into a release folder or a bucket, from reading the live release to the switch."""

from dataclasses import replace
from datetime import datetime
from hashlib import sha256
from pathlib import Path

from sitecanon.diff.url_sets import ReleaseComparison, compare, compare_counts
from sitecanon.errors import PublishError, RuleError
from sitecanon.manifest import Draft, Release, Shard, host_name
from sitecanon.publish import peaks
from sitecanon.publish.disk_errors import explaining_disk_errors
from sitecanon.publish.into import may_replace
from sitecanon.publish.run import Builder, Run
from sitecanon.publish.stores.archive import (
    LostListError,
    fetch_file,
    fetch_lists,
    holds_shard,
    live_release,
    live_state,
    put_bytes,
)
from sitecanon.publish.stores.copies import record_copy
from sitecanon.publish.stores.folder_switch import FolderSwitch
from sitecanon.publish.stores.site_folder import SiteFolder
from sitecanon.publish.stores.state import State
from sitecanon.publish.stores.store import PEAKS, Store
from sitecanon.publish.switch import Switch
from sitecanon.scratch import Scratch


def publish_to(store: Store, build: Builder, run: Run, scratch: Scratch, work: Path, into: SiteFolder | None) -> None:
    """Publish to the locked `store`, and then copy the live release `into` a site's folder."""
    base = live_state(store)
    previous = run.live = live_release(store, base)
    earlier_peaks = peaks.loads(store.read(PEAKS) or "[]") if previous else []
    run.peaks = earlier_peaks
    run.note(release=base.live)
    built = run.draft(
        build,
        previous,
        work,
        is_stored=lambda shard: holds_shard(store, base, shard),
        web_root=lambda origin: f"{store.base}/hosts/{host_name(origin)}",
    )
    release, existing = built.draft.release, into.existing(lambda damage: None) if into else []
    _refuse_stable_names(store, release)
    if into:
        into.admit(release, existing, run.warn)
        into.admit_robots(release)
    if into and existing and not previous:  # A new store must not switch off the guards of the folder's sitemap.
        is_sound = may_replace(existing, into, built, run, scratch)
    else:
        comparison = _compare(store, base, built.draft, run, scratch, work)
        is_sound = run.may_publish(previous, built, comparison, base.pinned)
    if not is_sound:
        return

    if run.peaks != earlier_peaks:  # Before the switch, so that a run that dies after it forgets no loss.
        put_bytes(store, PEAKS, peaks.dumps(run.peaks).encode(), work)
    if into:
        record_copy(store, into.path, work)
    now = run.now
    release = previous if previous and _same_files(previous, release) else _named(release, now)
    Switch(store, base, previous, run.settings, now, work, run.progress).publish(release, built.draft.folder)
    run.live = release
    run.note(release=release.id)
    if into:
        try:
            with explaining_disk_errors(str(into.path), scratch):
                switch = FolderSwitch(into, existing, now, run.settings.grace, work)
                switch.publish(release, lambda shard: stored_file(store, shard, work))
        except PublishError as error:
            raise PublishError(f"Release {release.id} is in {store.base}, but was not copied. {error}") from error
    run.note(outcome="unchanged" if release is previous else "published")


def _refuse_stable_names(store: Store, release: Release) -> None:
    if not store.switches_root and any("{hash}" not in shard.series for shard in release.shards):
        raise RuleError(
            "sitemap.files: object storage cannot replace several files at once, so their names need {hash}. "
            'Set files = "/sitemap-{section}-{n}-{hash}.xml" under [sitemap].'
        )


def _compare(store: Store, base: State, draft: Draft, run: Run, scratch: Scratch, work: Path) -> ReleaseComparison:
    def fetch(names: list[str]) -> dict[str, Path]:
        staged = {name: file for name in names if (file := draft.folder / name).exists()}
        return staged | fetch_lists(store, base, set(names) - set(staged), work)

    try:
        return compare(run.live, draft.release, fetch, scratch)
    except LostListError as error:
        run.warn(f"{error} The loss guard and the diff compare counts alone this time.")
        return compare_counts(run.live, draft.release)


def stored_file(store: Store, shard: Shard, work: Path) -> Path:
    if not (file := fetch_file(store, shard, work)):
        raise PublishError(f"{shard.path} is missing or damaged. Build again.")
    return file


def _same_files(old: Release, new: Release) -> bool:
    def files(release: Release) -> tuple[object, ...]:
        return release.index_path, release.hosts, [(s.origin, s.path, s.digest, s.url_list) for s in release.shards]

    return files(old) == files(new)


def _named(release: Release, now: datetime) -> Release:
    return replace(release, id=f"{now:%Y%m%d-%H%M%S}-{sha256(release.dumps()).hexdigest()[:8]}")
