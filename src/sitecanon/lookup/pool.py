"""Connections for look-ups, shared between threads and never between processes."""

import os
import time
from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import TypeVar
from weakref import WeakSet

from sitecanon.sources.sql.database import Connection, Database

T = TypeVar("T")

_MOST_IDLE = 8


class Pool:
    def __init__(self, database: Database, seconds: float) -> None:
        self.database, self._seconds = database, seconds
        self._idle: list[tuple[Connection, Hashable]] = []
        _pools.add(self)

    def run(self, work: Callable[[Connection], T], stamp: Hashable) -> T:
        """A connection made under another `stamp` is not used: it may hold a file that has since been replaced."""
        if connection := self._take(stamp):
            started = time.monotonic()
            try:
                return self._use(connection, work, stamp)
            except Exception:
                # The server may have been restarted, or have dropped what was idle.
                self.close()
                if time.monotonic() - started > self._seconds / 2:
                    raise
        return self._use(self.database.connect(self._seconds), work, stamp)

    def close(self) -> None:
        self._take(object())

    def __del__(self) -> None:
        self.close()

    def _take(self, stamp: Hashable) -> Connection | None:
        with suppress(IndexError):
            while True:
                connection, made_under = self._idle.pop()
                if made_under == stamp:
                    return connection
                connection.close()
        return None

    def _use(self, connection: Connection, work: Callable[[Connection], T], stamp: Hashable) -> T:
        try:
            result = work(connection)
        except BaseException:
            connection.close()
            raise
        if len(self._idle) < _MOST_IDLE:
            self._idle.append((connection, stamp))
        else:
            connection.close()
        return result


_pools: WeakSet[Pool] = WeakSet()


def _close_idle() -> None:
    for pool in list(_pools):
        pool.close()


# A child that merely inherits an open SQLite file believes that it holds the parent's locks.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_close_idle)
