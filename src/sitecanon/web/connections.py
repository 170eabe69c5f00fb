"""Bounds on the service's HTTP connections. uvicorn alone waits for ever for a request, and accepts any number."""

import asyncio
import sys
from functools import cache
from typing import ClassVar

from uvicorn.protocols.http.h11_impl import H11Protocol

_REQUEST_SECONDS = 10
_SEND_SECONDS = 60
# Longer than nginx (60 s) and Node.js (4 s) keep an idle connection, so that neither sends on one that is closing.
KEEP_ALIVE_SECONDS = 75
_MAX_OPEN_FILES = 16_384


@cache
def _raise_open_file_limit() -> int:
    """Raise this process's limit on open files as far as it may and needs to, and give it."""
    if sys.platform == "win32":
        return 512  # As many as select() takes there.
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _MAX_OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _MAX_OPEN_FILES)
    if 0 <= soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
    return wanted


def max_connections() -> int:
    """Give the limit on clients' connections. Each may have a file open, and the backlog needs descriptors too."""
    return _raise_open_file_limit() // 3


def backlog() -> int:
    """Give the listen backlog. It is small, since asyncio accepts up to three backlogs before any is counted."""
    return _raise_open_file_limit() // 12


class BoundedProtocol(H11Protocol):
    """Drops a connection whose client keeps it waiting: at a deadline, or sooner to make room for a new one."""

    _waiting: ClassVar[dict["BoundedProtocol", asyncio.TimerHandle]] = {}
    """This process's connections that wait for their client, the longest first, each with its deadline."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._drop_after(_REQUEST_SECONDS)
        if len(self.connections) > max_connections():
            longest_waiting = next(iter(self._waiting))
            longest_waiting._drop()

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if self._is_responding():
            self._stop_waiting()

    def pause_writing(self) -> None:
        super().pause_writing()
        self._drop_after(_SEND_SECONDS)

    def resume_writing(self) -> None:
        super().resume_writing()
        if self._is_responding():
            self._stop_waiting()

    def on_response_complete(self) -> None:
        super().on_response_complete()
        if not self._is_responding():
            self._drop_after(KEEP_ALIVE_SECONDS)

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._stop_waiting()

    def _is_responding(self) -> bool:
        return self.cycle is not None and not self.cycle.response_complete and not self.flow.write_paused

    def _drop_after(self, seconds: float) -> None:
        self._stop_waiting()
        self._waiting[self] = self.loop.call_later(seconds, self._drop)

    def _stop_waiting(self) -> None:
        deadline = self._waiting.pop(self, None)
        if deadline:
            deadline.cancel()

    def _drop(self) -> None:
        self._stop_waiting()
        self.transport.abort()
