"""Telling search engines what changed.

Each engine has a queue in the store: the URLs that it has not accepted, and the release up to which changes have been
queued. A run that dies after its switch therefore loses nothing, because the next one starts from that release.
"""

import glob
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import duckdb

from sitecanon.errors import PublishError
from sitecanon.manifest import Release
from sitecanon.net import Client, NetError
from sitecanon.progress import Progress
from sitecanon.publish.archive import fetch_lists, live_state, read_release
from sitecanon.publish.diff import define_changes, parquet_rows
from sitecanon.publish.engines import Engine, Reply, configured
from sitecanon.publish.result import Notification
from sitecanon.publish.state import State
from sitecanon.publish.store import Store, digest_of
from sitecanon.publish.workspace import Scratch
from sitecanon.quoting import literal
from sitecanon.rules.publishing import Notify

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

# The newest changes go first, so that a backlog never keeps them from a small quota.
_QUEUE = """
CREATE TABLE queue AS
WITH due AS (
    SELECT loc, (SELECT coalesce(max(round), 0) + 1 FROM waiting) AS round, kind = 'removed' AS removed FROM changes
    UNION ALL
    SELECT loc, round, false FROM waiting
)
SELECT loc, max(round) AS round FROM due
WHERE starts_with(loc, $origin || '/')
GROUP BY loc HAVING $takes_removed OR NOT bool_or(removed)
"""


def notify_engines(
    store: Store, settings: Notify, scratch: Scratch, work: Path, progress: Progress
) -> list[Notification]:
    state = live_state(store)
    live = read_release(store, state, state.live or "")
    told = []
    for engine in configured(settings):
        key = f"store/notify/{engine.name}.parquet"
        with scratch.database() as database:
            since = _load_waiting(database, store.fetch(key, work))
            total = _fill_queue(database, store, state, since, live, engine, work)
            done, rejected, fault = _send(engine, settings, live.origin, _queued(database), total, progress)
            if since != live.id or done:
                _save_rest(database, done, rejected, live.id, file := work / "queue.parquet")
                store.put(key, file, digest_of(file) or "")
        sent = done - len(rejected)
        told.append(Notification(engine.name, sent, total - sent, fault))
    return told


def _load_waiting(database: "DuckDBPyConnection", file: Path | None) -> str | None:
    """Fill the table `waiting`, and give the release that it is up to date with. A damaged queue starts afresh."""
    database.execute("CREATE TABLE waiting (loc TEXT, round INTEGER)")
    with suppress(duckdb.InvalidInputException, duckdb.IOException):
        if file:
            database.execute(f"INSERT INTO waiting SELECT loc, round {parquet_rows([file])}")
            noted = "SELECT decode(value) FROM parquet_kv_metadata(?) WHERE decode(key) = 'release'"
            return next((release for (release,) in database.execute(noted, [glob.escape(str(file))]).fetchall()), None)
    return None


def _fill_queue(
    database: "DuckDBPyConnection",
    store: Store,
    state: State,
    since: str | None,
    live: Release,
    engine: Engine,
    work: Path,
) -> int:
    """Where the changes since `since` are no longer known, the live release's stand in, or else all its URLs."""

    def fetch(names: list[str]) -> dict[str, Path]:
        return fetch_lists(store, state, names, work)

    for earlier in filter(None, (since, state.before(live.id))):
        with suppress(PublishError):  # Raised before the database is touched.
            define_changes(database, read_release(store, state, earlier), live, fetch)
            break
    else:
        define_changes(database, None, live, fetch)
    created = database.execute(_QUEUE, {"origin": live.origin, "takes_removed": engine.takes_removed})
    return int(created.fetchall()[0][0])


def _queued(database: "DuckDBPyConnection") -> Iterator[str]:
    database.execute("SELECT loc FROM queue ORDER BY round DESC, loc")
    while rows := database.fetchmany(10_000):
        yield from (url for (url,) in rows)


def _send(
    engine: Engine, settings: Notify, origin: str, urls: Iterator[str], total: int, progress: Progress
) -> tuple[int, list[str], str | None]:
    """Give how many URLs of the queue were dealt with, those among them that were refused, and any fault."""
    done, room, fault = 0, engine.batch, None
    rejected: list[str] = []
    ahead: list[str] = []
    with Client([engine.endpoint]) as client:
        while room and done < total:
            ahead += islice(urls, max(0, room - len(ahead)))
            batch = ahead[:room]
            try:
                reply = engine.send(client, settings, origin, batch)
            except NetError as error:
                reply = Reply(False, f"{error}.")
            if reply.taken:
                done, ahead = done + len(batch), ahead[room:]
                rejected += sorted(reply.rejected)
                progress(f"Notifying {engine.name}", done, total)
            fault = reply.fault if done < total else None
            room = min(engine.batch, reply.room) if reply.room is not None else engine.batch if reply.taken else 0
    if rejected and not fault:
        fault = f"{engine.name} refused {len(rejected):,} URLs as invalid or on another site, such as {rejected[0]}."
    return done, rejected, fault


def _save_rest(database: "DuckDBPyConnection", done: int, rejected: list[str], release: str, file: Path) -> None:
    """Refused URLs go to the back, where they cannot keep others from being sent."""
    database.execute(
        f"""
        COPY (
            (SELECT loc, round FROM queue ORDER BY round DESC, loc OFFSET {done})
            UNION ALL SELECT unnest(?::TEXT[]), 0
        ) TO {literal(str(file))} (FORMAT parquet, COMPRESSION zstd, KV_METADATA {{release: {literal(release)}}})
        """,
        [rejected],
    )
