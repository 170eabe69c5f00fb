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
        """Load the stored queue. A damaged one starts afresh."""
        self._database, self._store, self._key, self._work = database, store, f"store/notify/{engine}.parquet", work
        self.since: str | None = None
        """The release that the stored queue is up to date with."""
        database.execute("CREATE TABLE waiting (loc TEXT, round INTEGER)")
        with suppress(duckdb.Error, UnicodeError):
            if file := store.fetch(self._key, work):
                database.execute(f"INSERT INTO waiting SELECT loc, round {parquet_rows([file])}")
                noted = "SELECT decode(key), decode(value) FROM parquet_kv_metadata(?)"
                notes = dict(database.execute(noted, [glob.escape(str(file))]).fetchall())
                release = notes.pop("release", "")
                if is_intact_queue(notes, self._checksum("FROM waiting", release)):
                    self.since = release or None
        if not self.since:
            database.execute("DELETE FROM waiting")

    def fill(self, origins: Sequence[str], takes_removed: bool) -> None:
        """Add the view `changes` to what is waiting."""
        self._database.execute(_FILL, {"origins": list(origins), "takes_removed": takes_removed})

    def count(self, origin: str) -> int:
        return int(self._database.execute("SELECT count(*) FROM queue WHERE origin = ?", [origin]).fetchall()[0][0])

    def next(self, origin: str, done: int, count: int) -> list[str]:
        wanted = "SELECT loc FROM queue WHERE origin = ? AND position BETWEEN ? AND ? ORDER BY position"
        return [url for (url,) in self._database.execute(wanted, [origin, done + 1, done + count]).fetchall()]

    def mark_sent(self, origin: str, done: int, count: int, rejected: Sequence[str]) -> None:
        """Refused URLs go to the back, where they cannot keep others from being sent."""
        self._database.execute(
            "UPDATE queue SET is_sent = loc NOT IN ?::TEXT[], round = 0 WHERE origin = ? AND position BETWEEN ? AND ?",
            [list(rejected), origin, done + 1, done + count],
        )

    def save(self, release: str) -> None:
        rest, file = "SELECT loc, round FROM queue WHERE NOT is_sent", self._work / "queue.parquet"
        notes = f"{{release: {literal(release)}, checksum: {literal(self._checksum(rest, release))}}}"
        self._database.execute(
            f"COPY ({rest}) TO {literal(str(file))} (FORMAT parquet, COMPRESSION zstd, KV_METADATA {notes})"
        )
        self._store.put(self._key, file, digest_of(file) or "")

    def _checksum(self, rows: str, release: str) -> str:
        total = f"SELECT md5(concat(?::TEXT, count(*), bit_xor(md5_number_lower(loc || round)))) FROM ({rows})"
        return str(self._database.execute(total, [release]).fetchall()[0][0])
