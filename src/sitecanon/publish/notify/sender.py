"""Sending each search engine its queue of changed URLs, in batches."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sitecanon.diff.changes import ListPair, define_changes, diff_database
from sitecanon.diff.url_sets import UrlSet, unshared_lists
from sitecanon.errors import PublishError
from sitecanon.manifest import Release
from sitecanon.net import Client, NetError
from sitecanon.progress import Progress
from sitecanon.publish.notify.engines import Engine, Reply, configured, retry_delay
from sitecanon.publish.notify.queue import Queue
from sitecanon.publish.result import Notification
from sitecanon.publish.stores.archive import fetch_lists, live_state
from sitecanon.publish.stores.records import read_release
from sitecanon.publish.stores.state import State
from sitecanon.publish.stores.store import Store
from sitecanon.rules.schema.publish import Notify
from sitecanon.scratch import Scratch

# Saving writes the whole queue, so a long one is saved this many times, and not after every batch.
_SAVES = 100


def notify_engines(store: Store, settings: Notify, scratch: Scratch, progress: Progress) -> list[Notification]:
    """Send each configured engine its queue, with the changes since it was last told.

    This has a lock of its own, so that a slow engine never holds up a rollback.
    """
    with store.lock("notify-lock") as work:
        state = live_state(store)
        live = read_release(store, state, state.live or "")
        if live.closed:
            return [Notification(engine.name, 0, 0, None) for engine in configured(settings)]
        notifications = []
        for engine in configured(settings):
            client = Client([engine.endpoint], proxied=True, retry_delay=retry_delay)
            with diff_database(scratch) as database, client:
                queue = Queue(database, store, engine.name, work)
                define_changes(database, _lists_since(queue.since, store, state, live, engine, work))
                queue.fill(engine.origins(live.origins), engine.takes_removed)
                if queue.since != live.id:
                    queue.save(live.id)
                notifications.append(_Sender(engine, settings, client, queue, live, progress).send())
        return notifications


def _lists_since(
    since: str | None, store: Store, state: State, live: Release, engine: Engine, work: Path
) -> list[ListPair]:
    """Fetch the URL lists in which the live release differs from the release `since`.

    If that one is no longer kept, the last open release takes its place, since no engine saw a closed one. If there is
    none, every URL counts as added for an engine that takes a first release, and no URL does for another.
    """

    def differing_from(earlier: Release | None) -> list[ListPair]:
        return unshared_lists(UrlSet.of(earlier), UrlSet.of(live), lambda names: fetch_lists(store, state, names, work))

    before = state.releases[: state.releases.index(live.id)]
    for release in filter(None, (since, *reversed(before))):
        with suppress(PublishError):
            earlier = read_release(store, state, release)
            if not earlier.closed:
                return differing_from(earlier)
    return differing_from(None) if engine.takes_first_release else []


@dataclass
class _Sender:
    """Sends one engine its queue."""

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
        """Send the queue, each host's URLs in requests of their own. A fault ends only that host's."""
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
        """Send one origin's `count` URLs, out of the queue's `total`. Gives the engine's error, or its refusals."""
        engine = self.engine
        rejected: list[str] = []
        done = 0
        room = engine.batch
        fault = None
        while room and done < count:
            batch = self.queue.next(origin, done, room)
            try:
                reply = engine.send(self.client, self.settings, origin, batch)
            except NetError as error:
                reply = Reply(False, f"{error}.")
            if reply.taken:
                self.queue.mark_sent(origin, done, len(batch), sorted(reply.rejected))
                done += len(batch)
                self.warning = reply.warning or self.warning
                rejected += sorted(reply.rejected)
                self._record_batch(len(batch), len(reply.rejected), total)
            fault = reply.fault if done < count else None
            room = self._room_after(reply)
        if rejected and not fault:
            return f"{engine.name} refused {len(rejected):,} URLs as invalid or on another site, such as {rejected[0]}."
        return fault

    def _room_after(self, reply: Reply) -> int:
        """Decide how many URLs the next batch may have. 0 ends the sending."""
        if reply.room is not None:
            return min(self.engine.batch, reply.room)
        return self.engine.batch if reply.taken else 0

    def _record_batch(self, taken: int, rejected: int, total: int) -> None:
        """Count a batch that was taken, save the queue if that is due, and report progress."""
        self.sent += taken - rejected
        self.unsaved += taken
        if self.unsaved * _SAVES >= total:
            self.queue.save(self.live.id)
            self.unsaved = 0
        self.progress(f"Notifying {self.engine.name}", self.sent, total)
