"""One search engine's queue: the URLs that it has not accepted, and the release up to which changes are queued.

A run that dies after its switch therefore loses nothing, because the next one starts from that release.
"""

import glob
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import duckdb

from sitecanon.diff.changes import parquet_rows
from sitecanon.publish.stores.records import is_intact_queue
from sitecanon.publish.stores.store import Store, digest_of
from sitecanon.quoting import literal

# The newest changes go first, so that a backlog never keeps them from a small quota.
_FILL = """
CREATE TABLE queue AS
WITH due AS (
    SELECT loc, (SELECT coalesce(max(round), 0) + 1 FROM waiting) AS round, kind = 'removed' AS removed FROM changes
    UNION ALL
    SELECT loc, round, false FROM waiting
), merged AS (
    SELECT loc, max(round) AS round, regexp_extract(loc, '^[^/]*//[^/]*') AS origin FROM due
    GROUP BY loc HAVING $takes_removed OR NOT bool_or(removed)
)
SELECT *, row_number() OVER (PARTITION BY origin ORDER BY round DESC, loc) AS position, false AS is_sent
FROM merged WHERE origin IN $origins ORDER BY origin, position
"""


class Queue:
    def __init__(self, database: duckdb.DuckDBPyConnection, store: Store, engine: str, work: Path) -> None:
        """Load the stored queue into a new table, `waiting`. A damaged one starts afresh."""
        self._database = database
        self._store = store
        self._key = f"store/notify/{engine}.parquet"
        self._work = work
        self.since: str | None = None
        """The release that the stored queue is up to date with."""
        database.execute("CREATE TABLE waiting (loc TEXT, round INTEGER)")
        with suppress(duckdb.Error, UnicodeError):
            file = store.fetch(self._key, work)
            if file:
                self.since = self._load(file)
        if not self.since:
            database.execute("DELETE FROM waiting")

    def fill(self, origins: Sequence[str], takes_removed: bool) -> None:
        """Create the table `queue` from `waiting` and the view `changes`, with only the URLs of `origins`."""
        self._database.execute(_FILL, {"origins": list(origins), "takes_removed": takes_removed})

    def count(self, origin: str) -> int:
        """Count the queued URLs of one origin."""
        return int(self._database.execute("SELECT count(*) FROM queue WHERE origin = ?", [origin]).fetchall()[0][0])

    def next(self, origin: str, done: int, count: int) -> list[str]:
        """Give the `count` URLs of an origin that follow its first `done`."""
        query = "SELECT loc FROM queue WHERE origin = ? AND position BETWEEN ? AND ? ORDER BY position"
        return [url for (url,) in self._database.execute(query, [origin, done + 1, done + count]).fetchall()]

    def mark_sent(self, origin: str, done: int, count: int, rejected: Sequence[str]) -> None:
        """Mark the URLs that `next` gave as sent, except the `rejected` ones.

        Those go to the back, where they cannot keep others from being sent.
        """
        self._database.execute(
            "UPDATE queue SET is_sent = loc NOT IN ?::TEXT[], round = 0 WHERE origin = ? AND position BETWEEN ? AND ?",
            [list(rejected), origin, done + 1, done + count],
        )

    def save(self, release: str) -> None:
        """Store the unsent URLs, as a queue that is up to date with `release`."""
        unsent = "SELECT loc, round FROM queue WHERE NOT is_sent"
        file = self._work / "queue.parquet"
        checksum = self._checksum(unsent, release)
        notes = f"{{release: {literal(release)}, checksum: {literal(checksum)}}}"
        self._database.execute(
            f"COPY ({unsent}) TO {literal(str(file))} (FORMAT parquet, COMPRESSION zstd, KV_METADATA {notes})"
        )
        self._store.put(self._key, file, digest_of(file) or "")

    def _load(self, file: Path) -> str | None:
        """Read a stored queue into the table `waiting`. Gives its release, or None if it is damaged."""
        self._database.execute(f"INSERT INTO waiting SELECT loc, round {parquet_rows([file])}")
        query = "SELECT decode(key), decode(value) FROM parquet_kv_metadata(?)"
        notes: dict[str, str] = dict(self._database.execute(query, [glob.escape(str(file))]).fetchall())
        release = notes.pop("release", "")
        if not is_intact_queue(notes, self._checksum("FROM waiting", release)):
            return None
        return release or None

    def _checksum(self, rows: str, release: str) -> str:
        """Compute a checksum of a release's id and the rows of the query `rows`, in any order."""
        query = f"SELECT md5(concat(?::TEXT, count(*), bit_xor(md5_number_lower(loc || round)))) FROM ({rows})"
        return str(self._database.execute(query, [release]).fetchall()[0][0])
