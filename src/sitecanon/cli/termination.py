"""Stopping a command on SIGTERM. Without a handler it would die in mid-step or, as a container's PID 1, not at all."""

import atexit
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from sitecanon.errors import Stopped

_EXIT_SECONDS = 1
"""How long Python may wait at exit for threads, which a source that hangs would keep for ever."""
_REPEAT_SECONDS = 0.05


@dataclass(frozen=True)
class Stop:
    """How a command ends on SIGTERM."""

    status: int
    seconds: float
    """How long it may take to clean up."""
    error: str = ""
    """The message, where being stopped is a failure."""


class Terminated(Stopped):
    """SIGTERM has come."""

    def __init__(self, stop: Stop) -> None:
        super().__init__()
        self.stop = stop


@contextmanager
def stopping_on_sigterm(stop: Stop | None) -> Iterator[None]:
    """Raise `Terminated` on SIGTERM, and end the process if the command takes too long over it."""
    if not stop or threading.current_thread() is not threading.main_thread():  # No other thread may handle signals.
        yield
        return
    atexit.register(signal.signal, signal.SIGTERM, signal.SIG_IGN)  # A command that has finished keeps its status.
    handler = _Handler(stop)
    with _watching(stop), handler.installed():
        try:
            yield
        except Exception as error:
            if handler.has_raised:  # A library, such as DuckDB, has put an error of its own in its place.
                raise Terminated(stop) from error
            raise


class _Handler:
    """Raises `Terminated` once, so that a second signal does not cut the clean-up short."""

    def __init__(self, stop: Stop) -> None:
        self.has_raised = False
        self._stop = stop
        self._report_unraisable = sys.unraisablehook

    @contextmanager
    def installed(self) -> Iterator[None]:
        sys.unraisablehook = self._repeat_if_lost
        previous = signal.signal(signal.SIGTERM, self._raise_once)
        try:
            yield
        finally:
            signal.signal(signal.SIGTERM, signal.SIG_IGN if self.has_raised else previous)
            sys.unraisablehook = self._report_unraisable

    def _raise_once(self, number: int, frame: object) -> None:
        if not self.has_raised:
            self.has_raised = True
            raise Terminated(self._stop)

    def _repeat_if_lost(self, unraisable: "sys.UnraisableHookArgs") -> None:
        """Send the signal again if it came during a finalizer, whose exceptions Python only prints."""
        if unraisable.exc_type is not Terminated:
            self._report_unraisable(unraisable)
            return
        threading.Timer(_REPEAT_SECONDS, os.kill, (os.getpid(), signal.SIGTERM)).start()
        self.has_raised = False


@contextmanager
def _watching(stop: Stop) -> Iterator[None]:
    """Run a thread that enforces the deadline.

    A handler runs only once the main thread is back from a library's C code, but the wake-up socket is written at once.
    """
    signals, wakeup = socket.socketpair()
    has_unwound = threading.Event()
    threading.Thread(target=_watch, args=(stop, signals, has_unwound), name="sitecanon-stop", daemon=True).start()
    with wakeup:
        wakeup.setblocking(False)
        previous = signal.set_wakeup_fd(wakeup.fileno(), warn_on_full_buffer=False)
        try:
            yield
        finally:
            signal.set_wakeup_fd(previous)
            has_unwound.set()


def _watch(stop: Stop, signals: socket.socket, has_unwound: threading.Event) -> None:
    """Wait for SIGTERM, and then end the process unless it ends by itself in time."""
    with signals:  # It stays open, or Python would complain of each later signal.
        numbers = iter(lambda: signals.recv(1), b"")
        if bytes([signal.SIGTERM]) not in numbers:
            return
        if has_unwound.wait(stop.seconds):
            time.sleep(_EXIT_SECONDS)
        elif stop.error:
            with suppress(OSError):
                os.write(2, f"error: {stop.error}\n".encode())
        os._exit(stop.status)
