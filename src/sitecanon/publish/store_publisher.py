"""Publishing to a release folder or a bucket, and copying the release into a site's folder if one is named."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property, partial
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

from sitecanon.diff.sections import diff_counts, diff_sets
from sitecanon.diff.url_sets import UrlSet
from sitecanon.errors import PublishError, RuleError, SitecanonError
from sitecanon.manifest import Carryover, Draft, Release, host_name
from sitecanon.publish.dates import without_future_dates
from sitecanon.publish.disk_errors import explaining_disk_errors
from sitecanon.publish.guards import NoPreviousError, Predecessor
from sitecanon.publish.peaks import Peak, dump_peaks, load_peaks
from sitecanon.publish.run import Run
from sitecanon.publish.stores.access import ignore_warning, locked, open_store
from sitecanon.publish.stores.archive import (
    LostListError,
    fetch_lists,
    holds_shard,
    live_release,
    live_state,
    put_bytes,
    stored_file,
)
from sitecanon.publish.stores.copies import record_copy
from sitecanon.publish.stores.records import dump_manifest
from sitecanon.publish.stores.state import State
from sitecanon.publish.stores.store import PEAKS, Store
from sitecanon.publish.switch import Switch

if TYPE_CHECKING:
    from sitecanon.publish.folder_publisher import LiveFolder
    from sitecanon.publish.stores.site_folder import SiteFolder

_HOME_PAGES = ("index.html", "index.htm", "index.php")


@dataclass
class StorePublisher:
    """Publishes to the store at `place`, and then copies the release `into` a site's folder if there is one."""

    run: Run
    place: str
    into: "SiteFolder | None"

    @cached_property
    def _store(self) -> Store:
        return open_store(self.place, self.run.settings.scratch, self.run.warn)

    def web_root(self, origin: str | None = None) -> str:
        return f"{self.place}/hosts/{host_name(origin)}" if origin else f"{self.place}/public"

    @contextmanager
    def lock(self) -> Iterator[Path]:
        """Lock the site folder and the store, delete what no release needs, and give a folder to work in.

        A dry run only gets the folder. Raises RuleError if `place` holds a site's home page.
        """
        run = self.run
        self._refuse_web_root()
        if run.dry_run:
            with run.settings.scratch.folder() as work:
                yield work
            return
        folder_lock = self.into.lock() if self.into else nullcontext()
        with folder_lock, locked(self._store, run.clock, run.settings.scratch, run.warn) as work:
            yield work

    def read_live(self, work: Path) -> "LiveStore":
        """Read the store's live state, release and peaks, and record that release in the run."""
        state = live_state(self._store)
        release = live_release(self._store, state)
        peaks = []
        if release:
            self.run.note_live(release)
            peaks = load_peaks(self._store.read(PEAKS) or "[]")
        return LiveStore(self.run, self._store, state, release, peaks, self.into, work)

    def notify(self) -> None:
        run = self.run
        if not run.settings.notify.has_engine:
            return
        from sitecanon.publish.notify.sender import notify_engines

        try:
            with explaining_disk_errors(self.place, run.settings.scratch):
                notifications = notify_engines(self._store, run.settings.notify, run.settings.scratch, run.progress)
        except SitecanonError as error:
            run.warn(f"Search engines were not notified. {error}")
            return
        for notification in notifications:
            if notification.warning:
                run.warn(notification.warning)
            if notification.error:
                run.warn(f"{notification.error} {notification.pending:,} URLs are kept for the next time.")

    def _refuse_web_root(self) -> None:
        """Raise RuleError if `place` holds a home page, since the private store would then be on the web."""
        for name in _HOME_PAGES:
            if Path(self.place, name).is_file():
                raise RuleError(
                    f"--out: {self.place} holds {name}, so it is a site's own folder, and the private release"
                    f" store would be on the web. To write plain sitemap files there, use --into {self.place}."
                )


@dataclass(frozen=True)
class LiveStore:
    """A locked store's live `state` and `release`, and the site folder that it is copied `into`."""

    run: Run
    store: Store
    state: State
    release: Release | None
    peaks: list[Peak]
    into: "SiteFolder | None"
    work: Path

    @cached_property
    def copy(self) -> "LiveFolder | None":
        """What the site folder holds. It is read only once the draft is made, as a generator may still be writing."""
        if not self.into:
            return None
        from sitecanon.publish.folder_publisher import LiveFolder

        return LiveFolder(self.run, self.into, self.into.existing(ignore_warning), self.work)

    def require_previous(self) -> None:
        """Require a live release. A site folder's sitemap does not stand in, since it has no pin and no peaks."""
        if not self.release:
            raise NoPreviousError(self.store.base, "live release")

    def carryover(self) -> Carryover:
        release = self.release
        if not release:
            return Carryover()
        dates = without_future_dates({shard.content: shard.changed for shard in release.shards}, self.run.now)
        is_stored = partial(holds_shard, self.store, self.state)
        return Carryover(dates, release.subfolders, release.shards, release.layout, is_stored)

    def compare(self, draft: Draft) -> Predecessor:
        """Compare the draft with the live release or, in a store without one, with the site folder's sitemap.

        Raises if the store or the folder refuses the draft's files. If a URL list is lost, only counts are compared.
        """
        self._refuse_stable_names(draft.release)
        if self.copy and self.copy.files and not self.release:
            return self.copy.compare(draft)  # A new store must not switch off the guards of the folder's sitemap.
        if self.copy:
            self.copy.admit(draft.release)
        old = UrlSet.of(self.release)
        new = UrlSet.of(draft.release)
        try:
            changes = diff_sets(old, new, partial(self._fetch_lists, draft), self.run.settings.scratch)
        except LostListError as error:
            self.run.warn(f"{error} The loss guard and the diff compare counts alone this time.")
            changes = diff_counts(old, new)
        is_open = self.release is not None and not self.release.closed
        pinned_release = self.state.live if self.state.pinned else None
        return Predecessor(old, changes, self.peaks, is_open, pinned_release)

    def switch(self, draft: Draft, peaks: list[Peak]) -> None:
        """Store the peaks, make the draft live, copy it into any site folder, and record the outcome in the run.

        A draft that serves the same as the live release makes no new release.
        """
        run = self.run
        if peaks != self.peaks:  # Before the switch, so that a run that dies after it forgets no loss.
            put_bytes(self.store, PEAKS, dump_peaks(peaks).encode(), self.work)
        if self.copy:
            record_copy(self.store, self.copy.folder.path, self.work)
        now = run.now
        is_unchanged = self.release is not None and _served_content(self.release) == _served_content(draft.release)
        release = self.release if self.release and is_unchanged else _with_id(draft.release, now)
        switch = Switch(self.store, self.state, self.release, run.settings.publish, now, self.work, run.progress)
        switch.publish(release, draft.folder)
        run.note_live(release)
        if self.copy:
            self._write_copy(release, self.copy)
        run.note(outcome="unchanged" if is_unchanged else "published")

    def _refuse_stable_names(self, release: Release) -> None:
        if not self.store.switches_root and any("{hash}" not in shard.series for shard in release.shards):
            raise RuleError(
                "sitemap.files: object storage cannot replace several files at once, so their names need {hash}. "
                'Set files = "/sitemap-{section}-{n}-{hash}.xml" under [sitemap].'
            )

    def _fetch_lists(self, draft: Draft, names: list[str]) -> dict[str, Path]:
        """Give a local file for each named URL list: the draft's if it has one, or else the store's."""
        staged = {name: draft.folder / name for name in names if (draft.folder / name).exists()}
        return staged | fetch_lists(self.store, self.state, set(names) - set(staged), self.work)

    def _write_copy(self, release: Release, copy: "LiveFolder") -> None:
        try:
            with explaining_disk_errors(str(copy.folder.path), self.run.settings.scratch):
                copy.write(release, lambda shard: stored_file(self.store, shard, self.work))
        except PublishError as error:
            raise PublishError(f"Release {release.id} is in {self.store.base}, but was not copied. {error}") from error


def _served_content(release: Release) -> tuple[object, ...]:
    """Reduce a release to what a crawler or a later diff could tell apart."""
    shards = [(shard.origin, shard.path, shard.digest, shard.url_list) for shard in release.shards]
    return release.index_path, release.hosts, shards


def _with_id(release: Release, now: datetime) -> Release:
    return replace(release, id=f"{now:%Y%m%d-%H%M%S}-{sha256(dump_manifest(release)).hexdigest()[:8]}")
