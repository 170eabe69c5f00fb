"""Something derived from a whole source, kept as fresh as its cost allows."""

import math
import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")

SMALL_ROWS = 1000
_QUICK_SECONDS = 0.25
# Keeping up with a large source takes a fiftieth of one core.
_REST_FACTOR = 50
_LEAST_REST_SECONDS = 1


@dataclass(frozen=True)
class _Made(Generic[T]):
    value: T
    stamp: Hashable
    started: float
    seconds: float
    small: bool


class RefreshingCache(Generic[T]):
    """A small source is read again by any request that may find it changed, and a large one in the background."""

    def __init__(self, make: Callable[[], tuple[T, int]], keep: float, timeout: float = math.inf) -> None:
        """`make` gives the value and the source's number of rows. The value is kept for at least `keep` seconds.

        With a finite `timeout`, `make` never runs on the caller's thread, so that the wait for it can end.
        """
        self._make, self._keep, self._timeout = make, keep, timeout
        self._lock = threading.Lock()
        self._made: _Made[T] | None = None
        self._running: tuple[Future[T], float] | None = None

    def get(self, stamp: Hashable = None) -> T:
        """`stamp` stays equal while the source does, or is None. Raises TimeoutError when timeout runs out."""
        made, now = self._made, time.monotonic()
        if made:
            age, quick = now - made.started, made.small and made.seconds < _QUICK_SECONDS
            # Even unchanged data may give other rows later on, as `WHERE published <= now()` does.
            rested = age > max(_LEAST_REST_SECONDS, _REST_FACTOR * made.seconds)
            if age < self._keep or not (rested or (quick and (stamp is None or stamp != made.stamp))):
                return made.value
            if not quick:
                self._start(stamp, in_background=True)
                return made.value
        result, started = self._start(stamp, in_background=self._timeout < math.inf)
        return result.result(min(max(started + self._timeout - now, 0), threading.TIMEOUT_MAX))

    def _start(self, stamp: Hashable, in_background: bool) -> tuple[Future[T], float]:
        with self._lock:
            if self._running:
                return self._running
            result: Future[T] = Future()
            running = self._running = result, time.monotonic()
        if in_background:
            threading.Thread(target=self._run, args=(*running, stamp), name="sitecanon-scan", daemon=True).start()
        else:
            self._run(*running, stamp)
        return running

    def _run(self, result: Future[T], started: float, stamp: Hashable) -> None:
        try:
            value, rows = self._make()
        except BaseException as error:
            # Forgetting the old value makes the next request meet the fault, or the recovery.
            self._made = self._running = None
            result.set_exception(error)
        else:
            self._made = _Made(value, stamp, started, time.monotonic() - started, rows <= SMALL_ROWS)
            self._running = None
            result.set_result(value)
