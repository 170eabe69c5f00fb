"""Everything that can be done with one release folder or bucket."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from datetime import UTC, datetime
from pathlib import Path

from sitecanon.diff.url_sets import Fetch, compare, define_changes
from sitecanon.errors import PublishError, RuleError, SitecanonError, suggest
from sitecanon.manifest import Release
from sitecanon.progress import Progress, quiet
from sitecanon.publish.disk_errors import explaining_disk_errors
from sitecanon.publish.publisher import publish_to
from sitecanon.publish.result import SUCCESSES, BuildResult, Diff, KeptRelease, Notification
from sitecanon.publish.rollback import Into, roll_back
from sitecanon.publish.run import Builder, Run
from sitecanon.publish.stores.archive import fetch_lists, kept_releases, live_release, live_state, read_release, sweep
from sitecanon.publish.stores.site_folder import SiteFolder
from sitecanon.publish.stores.state import State
from sitecanon.publish.stores.store import Store, store_address
from sitecanon.publish.switch import Switch
from sitecanon.rules.schema.publish import Notify, Publish
from sitecanon.scratch import Scratch

_HOME_PAGES = ("index.html", "index.htm", "index.php")


class Releases:
    """What was published to `out`, a folder or `s3://bucket/prefix`. Only `publish` reads the site's sources."""

    def __init__(
        self, out: str, publish: Publish, notify: Notify, clock: Callable[[], datetime], scratch: Scratch
    ) -> None:
        self._out = store_address(out)
        self._settings, self._notify, self._clock, self._scratch = publish, notify, clock, scratch
        self._notifies = bool(notify.indexnow_key or notify.baidu_token)

    @property
    def location(self) -> str:
        """The web root."""
        return f"{self._out}/public"

    def publish(self, build: Builder, run: Run, into: SiteFolder | None = None) -> BuildResult:
        """Call `build`, and make its draft live unless a guard holds it. Raises `NotPublishedError` otherwise."""
        with run.reporting(self._out, self.location), self._explaining():
            self._refuse_web_root()
            store = self._store(run.warn)
            folder_lock = into.lock() if into and not run.dry_run else nullcontext()
            writing = self._scratch.folder() if run.dry_run else self._writing(store, run.warn)
            with folder_lock, writing as work:
                publish_to(store, build, run, self._scratch, work, into)
            if self._notifies and run.result.outcome in SUCCESSES:
                self._notify_after(run, store)
        return run.result

    def live(self) -> Release | None:
        with self._explaining():
            return live_release(store := self._store(), live_state(store))

    @contextmanager
    def url_lists(self, release: Release) -> Iterator[list[Path]]:
        """Local Parquet files that together hold the entries of `release`, one for each shard."""
        with self._scratch.folder() as work:
            with self._explaining():
                store = self._store()
                files = fetch_lists(store, live_state(store), (shard.url_list for shard in release.shards), work)
            yield [files[shard.url_list] for shard in release.shards]

    def kept(self) -> list[KeptRelease]:
        """The newest first. Each replaced the one that follows it."""
        with self._explaining():
            store = self._store()
            state = live_state(store)
            intact = {release.id: _described(release, state) for release in kept_releases(store, state)}
        return [intact.get(release) or _damaged(release, state) for release in reversed(state.releases)]

    def diff(self, old: str | None = None, new: str | None = None) -> Diff:
        """`new` defaults to the live release, and `old` to the one that `new` replaced."""
        with self._comparing(old, new) as pair:
            return compare(*pair, self._scratch).diff

    def changes(self, old: str | None = None, new: str | None = None) -> Iterator[tuple[str, str, str]]:
        """Every URL of the `diff`, as its section, `added`, `removed` or `changed`, and the URL."""
        with self._comparing(old, new) as pair, self._scratch.database() as database:
            define_changes(database, *pair)
            database.execute("SELECT section, kind, loc FROM changes ORDER BY ALL")
            while rows := database.fetchmany(10_000):
                yield from rows

    def rollback(self, to: str | None = None, *, into: Into = True) -> KeptRelease:
        """Make a kept release live, by default the one before, and hold builds until one says `resume`.

        The folders that builds were copied `into` are restored too. A path names another, and False means none.
        """
        store = self._store()
        with self._explaining():
            self._published(store)
            with self._writing(store) as work:
                base = self._published(store)
                if not (target := self._chosen(base, to) if to else base.before(self._chosen(base, None))):
                    raise PublishError(f"{self._out} keeps no release before {base.live}, which stays live.")
                switch = Switch(store, base, None, self._settings, self._now(), work, quiet)
                return _described(*roll_back(switch, target, into))

    def notify(self, *, progress: Progress = quiet) -> list[Notification]:
        """Send each configured search engine the changes that it has not yet accepted."""
        if not self._notifies:
            raise RuleError("No search engine is set up. Add indexnow_key or baidu_token under [notify].")
        store = self._store()
        with self._explaining():
            self._published(store)
            return self._send(store, progress)

    def _refuse_web_root(self) -> None:
        for home_page in (Path(self._out, name) for name in _HOME_PAGES):
            if home_page.is_file():
                raise RuleError(
                    f"--out: {self._out} holds {home_page.name}, so it is a site's own folder, and the private release"
                    f" store would be on the web. To write plain sitemap files there, use --into {self._out}."
                )

    def _store(self, warn: Callable[[str], None] = lambda message: None) -> Store:
        if not self._out.startswith("s3://"):
            from sitecanon.publish.stores.disk import DiskStore

            return DiskStore(Path(self._out))
        try:
            from sitecanon.publish.stores.s3 import S3Store
        except ImportError as error:
            raise RuleError('Publishing to s3:// needs an extra: pip install "sitecanon[s3]"') from error
        return S3Store(self._out, self._scratch, warn)

    def _now(self) -> datetime:
        return self._clock().astimezone(UTC)

    def _published(self, store: Store) -> State:
        if not (state := live_state(store)).live:
            raise PublishError(f"Nothing has been published to {self._out}. Run sitecanon build, or check --out.")
        return state

    def _chosen(self, state: State, release: str | None) -> str:
        if (chosen := release or state.live or "") not in state.releases:
            raise RuleError(f'{self._out} keeps no release "{release}". {suggest(chosen, state.releases)}')
        return chosen

    @contextmanager
    def _comparing(self, old: str | None, new: str | None) -> Iterator[tuple[Release | None, Release, Fetch]]:
        with self._explaining(), self._scratch.folder() as work:
            state = self._published(store := self._store())
            new = self._chosen(state, new)
            old = self._chosen(state, old) if old else state.before(new)
            earlier = read_release(store, state, old) if old else None
            yield earlier, read_release(store, state, new), lambda names: fetch_lists(store, state, names, work)

    @contextmanager
    def _writing(self, store: Store, warn: Callable[[str], None] = lambda message: None) -> Iterator[Path]:
        """Hold the lock, clearing what a dead run left before, and what this one superseded or abandoned after."""
        with store.lock() as work:
            with suppress(OSError, PublishError):  # The same fault is reported below.
                sweep(store, self._now(), work)
            try:
                yield work
            except BaseException:
                with suppress(OSError, PublishError):
                    sweep(store, self._now(), work)
                raise
            try:
                with self._explaining():
                    sweep(store, self._now(), work)
            except PublishError as error:
                warn(f"Old files were not deleted. {error}")

    def _explaining(self) -> AbstractContextManager[None]:
        return explaining_disk_errors(self._out, self._scratch)

    def _send(self, store: Store, progress: Progress) -> list[Notification]:
        """It has a lock of its own, so that a slow engine never holds up a rollback."""
        from sitecanon.publish.notify.sender import notify_engines

        with store.lock("notify-lock") as work:
            return notify_engines(store, self._notify, self._scratch, work, progress)

    def _notify_after(self, run: Run, store: Store) -> None:
        try:
            with self._explaining():
                for told in self._send(store, run.progress):
                    if told.warning:
                        run.warn(told.warning)
                    if told.error:
                        run.warn(f"{told.error} {told.pending:,} URLs are kept for the next time.")
        except SitecanonError as error:
            run.warn(f"Search engines were not notified. {error}")


def _described(release: Release, state: State) -> KeptRelease:
    live = release.id == state.live
    return KeptRelease(
        release.id, release.created, release.origin, release.urls, len(release.shards), live, live and state.pinned
    )


def _damaged(release: str, state: State) -> KeptRelease:
    live = release == state.live
    return KeptRelease(release, "", "", 0, 0, live, live and state.pinned, damaged=True)
