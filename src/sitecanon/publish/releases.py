"""Everything that can be done with one release folder or bucket."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from sitecanon.diff.changes import define_changes, diff_database
from sitecanon.diff.sections import Diff, diff_sets
from sitecanon.diff.url_sets import Fetch, UrlSet, unshared_lists
from sitecanon.errors import PublishError, RuleError, suggest
from sitecanon.manifest import Release
from sitecanon.progress import Progress, quiet
from sitecanon.publish.disk_errors import explaining_disk_errors
from sitecanon.publish.result import KeptRelease, Notification
from sitecanon.publish.rollback import Into, roll_back
from sitecanon.publish.stores.access import locked, open_store
from sitecanon.publish.stores.archive import fetch_lists, live_release, live_state
from sitecanon.publish.stores.records import kept_releases, read_release
from sitecanon.publish.stores.state import State
from sitecanon.publish.stores.store import Store
from sitecanon.publish.switch import Switch
from sitecanon.rules.model import Settings


class Releases:
    """What was published to the store at `location`: a folder, or `s3://bucket/prefix`. No source is read."""

    def __init__(self, location: str, settings: Settings, clock: Callable[[], datetime]) -> None:
        self._out = location
        self._settings = settings
        self._scratch = settings.scratch
        self._clock = clock

    @property
    def location(self) -> str:
        """The web root."""
        return f"{self._out}/public"

    def live(self) -> Release | None:
        with self._explaining_disk_errors():
            store = self._store()
            return live_release(store, live_state(store))

    @contextmanager
    def url_lists(self, release: Release) -> Iterator[list[Path]]:
        """Give local Parquet files that together hold the entries of `release`, one for each shard."""
        with self._scratch.folder() as work:
            with self._explaining_disk_errors():
                store = self._store()
                files = fetch_lists(store, live_state(store), (shard.url_list for shard in release.shards), work)
            yield [files[shard.url_list] for shard in release.shards]

    def kept(self) -> list[KeptRelease]:
        """List the kept releases, the newest first. Each replaced the one that follows it."""
        with self._explaining_disk_errors():
            store = self._store()
            state = live_state(store)
            intact = {release.id: _described(release, state) for release in kept_releases(store, state)}
        return [intact.get(release) or _damaged(release, state) for release in reversed(state.releases)]

    def diff(self, old: str | None = None, new: str | None = None) -> Diff:
        """Count how two releases differ. `new` defaults to the live one, and `old` to the one that `new` replaced."""
        with self._comparing(old, new) as (earlier, later, fetch):
            return diff_sets(earlier, later, fetch, self._scratch).diff

    def changes(self, old: str | None = None, new: str | None = None) -> Iterator[tuple[str, str, str]]:
        """Give every URL of the `diff`, as its section, `added`, `removed` or `changed`, and the URL."""
        with self._comparing(old, new) as (earlier, later, fetch), diff_database(self._scratch) as database:
            define_changes(database, unshared_lists(earlier, later, fetch))
            database.execute("SELECT section, kind, loc FROM changes ORDER BY ALL")
            while rows := database.fetchmany(10_000):
                yield from rows

    def rollback(self, to: str | None = None, *, into: Into = True) -> KeptRelease:
        """Make a kept release live, by default the one before, and hold builds until one says `resume`.

        The folders that builds were copied `into` are restored too. A path names another, and False means none.
        """
        store = self._store()
        with self._explaining_disk_errors():
            self._published_state(store)
            with locked(store, self._clock, self._scratch) as work:
                base = self._published_state(store)
                chosen = self._kept_id(base, to or None)
                target = chosen if to else base.before(chosen)
                if not target:
                    raise PublishError(f"{self._out} keeps no release before {base.live}, which stays live.")
                now = self._clock().astimezone(UTC)
                switch = Switch(store, base, None, self._settings.publish, now, work, quiet)
                release, state = roll_back(switch, target, into)
                return _described(release, state)

    def notify(self, *, progress: Progress = quiet) -> list[Notification]:
        """Send each configured search engine the changes that it has not yet accepted."""
        from sitecanon.publish.notify.sender import notify_engines

        settings = self._settings.notify
        if not settings.has_engine:
            raise RuleError("No search engine is set up. Add indexnow_key or baidu_token under [notify].")
        store = self._store()
        with self._explaining_disk_errors():
            self._published_state(store)
            return notify_engines(store, settings, self._scratch, progress)

    def _store(self) -> Store:
        return open_store(self._out, self._scratch)

    def _published_state(self, store: Store) -> State:
        """Give the live state. Raises where nothing has been published."""
        state = live_state(store)
        if not state.live:
            raise PublishError(f"Nothing has been published to {self._out}. Run sitecanon build, or check --out.")
        return state

    def _kept_id(self, state: State, release: str | None) -> str:
        """Give the id of `release`, or of the live one for None. Raises unless that release is kept."""
        chosen = release or state.live or ""
        if chosen not in state.releases:
            raise RuleError(f'{self._out} keeps no release "{release}". {suggest(chosen, state.releases)}')
        return chosen

    @contextmanager
    def _comparing(self, old: str | None, new: str | None) -> Iterator[tuple[UrlSet, UrlSet, Fetch]]:
        """Give the URLs of two releases, and a function that fetches their lists."""
        with self._explaining_disk_errors(), self._scratch.folder() as work:
            store = self._store()
            state = self._published_state(store)
            new = self._kept_id(state, new)
            old = self._kept_id(state, old) if old else state.before(new)
            earlier = UrlSet.of(read_release(store, state, old) if old else None)
            later = UrlSet.of(read_release(store, state, new))
            yield earlier, later, lambda names: fetch_lists(store, state, names, work)

    def _explaining_disk_errors(self) -> AbstractContextManager[None]:
        return explaining_disk_errors(self._out, self._scratch)


def _described(release: Release, state: State) -> KeptRelease:
    is_live = release.id == state.live
    is_pinned = is_live and state.pinned
    files = len(release.shards)
    return KeptRelease(release.id, release.created, release.origin, release.urls, files, is_live, is_pinned)


def _damaged(release: str, state: State) -> KeptRelease:
    is_live = release == state.live
    is_pinned = is_live and state.pinned
    return KeptRelease(release, created="", origin="", urls=0, files=0, live=is_live, pinned=is_pinned, damaged=True)
