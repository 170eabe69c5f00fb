"""Telling search engines what changed."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from duckdb import DuckDBPyConnection

from sitecanon.diff.url_sets import define_changes
from sitecanon.errors import PublishError
from sitecanon.manifest import Release
from sitecanon.net import Client, NetError
from sitecanon.progress import Progress
from sitecanon.publish.notify.engines import Engine, Reply, configured, retry_delay
from sitecanon.publish.notify.queue import Queue
from sitecanon.publish.result import Notification
from sitecanon.publish.stores.archive import fetch_lists, live_state, read_release
from sitecanon.publish.stores.state import State
from sitecanon.publish.stores.store import Store
from sitecanon.rules.schema.publish import Notify
from sitecanon.scratch import Scratch

# Saving writes the whole queue, so a long one is saved this many times, and not after every batch.
_SAVES = 100


def notify_engines(
    store: Store, settings: Notify, scratch: Scratch, work: Path, progress: Progress
) -> list[Notification]:
    state = live_state(store)
    live = read_release(store, state, state.live or "")
    if live.closed:
        return [Notification(engine.name, 0, 0, None) for engine in configured(settings)]
    told = []
    for engine in configured(settings):
        client = Client([engine.endpoint], proxied=True, retry_delay=retry_delay)
        with scratch.database() as database, client:
            queue = Queue(database, store, engine.name, work)
            _define_changes(database, store, state, queue.since, live, engine.takes_first_release, work)
            queue.fill(engine.origins(live.origins), engine.takes_removed)
            if queue.since != live.id:
                queue.save(live.id)
            told.append(_Sender(engine, settings, client, queue, live, progress).send())
    return told


def _define_changes(
    database: DuckDBPyConnection,
    store: Store,
    state: State,
    since: str | None,
    live: Release,
    sends_all: bool,
    work: Path,
) -> None:
    """Make the view `changes`, of what has changed since the release `since`.

    If that one is no longer kept, the last open release takes its place, since no engine saw a closed one. If there is
    none, every URL counts as added under `sends_all`, and no URL does otherwise.
    """

    def fetch(names: list[str]) -> dict[str, Path]:
        return fetch_lists(store, state, names, work)

    before = state.releases[: state.releases.index(live.id)]
    for release in filter(None, (since, *reversed(before))):
        with suppress(PublishError):  # Raised before the database is touched.
            earlier = read_release(store, state, release)
            if not earlier.closed:
                return define_changes(database, earlier, live, fetch)
    return define_changes(database, None if sends_all else live, live, fetch)


@dataclass
class _Sender:
    engine: Engine
    settings: Notify
    client: Client
    queue: Queue
    live: Release
    progress: Progress
    sent: int = 0
    unsaved: int = 0
    warning: str | None = None

    def send(self) -> Notification:
        """Each host's URLs go in calls of their own. A fault ends only that host's."""
        counts = {origin: self.queue.count(origin) for origin in self.engine.origins(self.live.origins)}
        total = sum(counts.values())
        try:
            faults = [self._send_host(origin, count, total) for origin, count in counts.items()]
        finally:
            if self.unsaved:
                self.queue.save(self.live.id)
        error = " ".join(dict.fromkeys(filter(None, faults))) or None
        return Notification(self.engine.name, self.sent, total - self.sent, error, self.warning)

    def _send_host(self, origin: str, count: int, total: int) -> str | None:
        engine, rejected = self.engine, list[str]()
        done, room, fault = 0, engine.batch, None
        while room and done < count:
            batch = self.queue.next(origin, done, room)
            try:
                reply = engine.send(self.client, self.settings, origin, batch)
            except NetError as error:
                reply = Reply(False, f"{error}.")
            if reply.taken:
                self.queue.mark_sent(origin, done, len(batch), sorted(reply.rejected))
                done, self.warning = done + len(batch), reply.warning or self.warning
                rejected += sorted(reply.rejected)
                self._count(len(batch), len(reply.rejected), total)
            fault = reply.fault if done < count else None
            room = min(engine.batch, reply.room) if reply.room is not None else engine.batch if reply.taken else 0
        if rejected and not fault:
            return f"{engine.name} refused {len(rejected):,} URLs as invalid or on another site, such as {rejected[0]}."
        return fault

    def _count(self, taken: int, rejected: int, total: int) -> None:
        self.sent, self.unsaved = self.sent + taken - rejected, self.unsaved + taken
        if self.unsaved * _SAVES >= total:
            self.queue.save(self.live.id)
            self.unsaved = 0
        self.progress(f"Notifying {self.engine.name}", self.sent, total)
