"""A bounded pool of connections for look-ups, shared between threads and never between processes."""

import os
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import TypeVar
from weakref import WeakSet

from sitecanon.sources.sql.database import Connection, Database

T = TypeVar("T")


class Pool:
    """A pool of at most `size` connections, and one more for a long scan."""

    def __init__(self, database: Database, size: int, seconds: float) -> None:
        """Make an empty pool. `seconds` limits the wait for a free connection, and each query."""
        self.database = database
        self._seconds = seconds
        self._slots = threading.Semaphore(size)
        self._scan_slot = threading.Semaphore(1)
        self._idle: list[tuple[Connection, Hashable]] = []
        _pools.add(self)

    def run(self, work: Callable[[Connection], T], stamp: Hashable) -> T:
        """Call `work` with a connection, and again with a new one if a reused connection fails quickly.

        Raises TimeoutError if no connection comes free.
        A connection made under another `stamp` is not used: it may hold a file that has since been replaced.
        """
        with _holding_slot(self._slots, self._seconds):
            connection = self._take(stamp)
            if connection:
                started = time.monotonic()
                try:
                    return self._use(connection, work, stamp)
                except Exception:
                    # The server may have been restarted, or have dropped what was idle.
                    self.close()
                    if time.monotonic() - started > self._seconds / 2:
                        raise
            return self._use(self.database.connect(self._seconds), work, stamp)

    def run_scan(self, work: Callable[[Connection], T], seconds: float) -> T:
        """Call `work` with a connection that has a time limit of its own, and that no look-up waits for."""
        with _holding_slot(self._scan_slot, seconds), closing(self.database.connect(seconds)) as connection:
            return work(connection)

    def close(self) -> None:
        """Close the idle connections."""
        self._take(object())  # No connection has this stamp.

    def __del__(self) -> None:
        self.close()

    def _take(self, stamp: Hashable) -> Connection | None:
        """Take an idle connection that was made under `stamp`, and close the others that are met on the way."""
        with suppress(IndexError):
            while True:
                connection, made_under = self._idle.pop()
                if made_under == stamp:
                    return connection
                connection.close()
        return None

    def _use(self, connection: Connection, work: Callable[[Connection], T], stamp: Hashable) -> T:
        """Call `work` with the connection, which becomes idle afterwards, or is closed if `work` fails."""
        try:
            result = work(connection)
        except BaseException:
            connection.close()
            raise
        self._idle.append((connection, stamp))
        return result


@contextmanager
def _holding_slot(slots: threading.Semaphore, seconds: float) -> Iterator[None]:
    """Hold one of the `slots` for the block. Raise TimeoutError if none comes free within `seconds`."""
    if not slots.acquire(timeout=min(seconds, threading.TIMEOUT_MAX)):
        raise TimeoutError
    try:
        yield
    finally:
        slots.release()


_pools: WeakSet[Pool] = WeakSet()


def _close_idle() -> None:
    for pool in list(_pools):
        pool.close()


# A child that merely inherits an open SQLite file believes that it holds the parent's locks.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_close_idle)
