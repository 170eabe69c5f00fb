"""Cache a value computed from a whole source, and refresh it in the background."""

import logging
import math
import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from typing import Generic, TypeVar

from sitecanon.errors import SitecanonError

T = TypeVar("T")

SMALL_ROWS = 1000
GRACE_SECONDS = 1
"""How long requests wait for a small source that has become slow, before they go on without it."""
_QUICK_SECONDS = 0.25
_STALE_SECONDS = 60
# A load is repeated after 50 times as long as it took, and at most once a second. That costs 2% of one core.
_REST_FACTOR = 50
_LEAST_REST_SECONDS = 1

_log = logging.getLogger("sitecanon")


@dataclass(frozen=True)
class Loaded(Generic[T]):
    value: T
    rows: int
    """The source's size. Any number above `SMALL_ROWS` means the same."""
    stamp: Hashable
    """The source's stamp from before it was read."""


@dataclass(frozen=True)
class _Entry(Generic[T]):
    value: T
    stamp: Hashable
    since: float
    rest: float
    quick: bool


class RefreshingCache(Generic[T]):
    """One load runs at a time. The last good value answers meanwhile, and after a load that failed.

    Requests wait for the first load. They also wait for a small, quick source, so that a change to it shows at once,
    unless its value is meant to be kept and has only just expired.
    """

    def __init__(
        self, load: Callable[[], Loaded[T]], keep: float = 0, *, by_stamp: bool = False, on_caller: bool = False
    ) -> None:
        """A value is kept for at least `keep` seconds.

        `by_stamp` loads again when the stamp changes, and only then. `on_caller` runs the loads that a request waits
        for on that request's thread, which an object may be bound to. Such a wait has no timeout.
        """
        self._load, self._keep, self._by_stamp, self._on_caller = load, keep, by_stamp, on_caller
        self._lock = threading.Lock()
        self._entry: _Entry[T] | None = None
        self._running: tuple[Future[T], float] | None = None
        self.failure: BaseException | None = None
        """Why the latest load failed, if it did."""

    @property
    def is_loaded(self) -> bool:
        return self._entry is not None

    def get(self, stamp: Hashable = None, timeout: float = math.inf) -> T:
        """Give the value. `stamp` stays equal while the source does, or is None where that cannot be told.

        Raises TimeoutError if the first load has not ended `timeout` seconds after it began.
        """
        if not (entry := self._entry):
            result, started = self._start(None, stamp, self._on_caller)
            return result.result(_left(started, timeout))
        if not self._is_due(entry, stamp):
            return entry.value
        waits = entry.quick and not self._has_just_expired(entry)
        # An object that is bound to its thread fails in the background.
        result, started = self._start(entry, stamp, self._on_caller and (waits or self.failure is not None))
        if waits:
            wait([result], _left(started, min(timeout, GRACE_SECONDS)))
        return (self._entry or entry).value

    def _is_due(self, entry: _Entry[T], stamp: Hashable) -> bool:
        if self._by_stamp:
            return stamp != entry.stamp
        age = time.monotonic() - entry.since
        # Even unchanged data may give other rows later on, as `WHERE published <= now()` does.
        return age >= self._keep and (age > entry.rest or (entry.quick and (stamp is None or stamp != entry.stamp)))

    def _has_just_expired(self, entry: _Entry[T]) -> bool:
        """Tell whether the value expired so recently that it may answer while it is being refreshed."""
        return not self._by_stamp and 0 < self._keep < time.monotonic() - entry.since < self._keep + _STALE_SECONDS

    def _start(self, seen: _Entry[T] | None, stamp: Hashable, on_caller: bool) -> tuple[Future[T], float]:
        with self._lock:
            if self._running:
                return self._running
            result: Future[T] = Future()
            if (entry := self._entry) and entry is not seen:  # A load has ended since the caller looked.
                result.set_result(entry.value)
                return result, entry.since
            running = self._running = result, time.monotonic()
        if on_caller:
            self._run(*running, stamp)
        else:
            threading.Thread(target=self._run, args=(*running, stamp), name="sitecanon-load", daemon=True).start()
        return running

    def _run(self, result: Future[T], started: float, stamp: Hashable) -> None:
        try:
            loaded = self._load()
        except BaseException as error:
            if last := self._entry:
                # Without a stamp, only a pause keeps every request from trying again.
                self._entry = _Entry(last.value, stamp, time.monotonic(), last.rest, last.quick and stamp is not None)
                if isinstance(error, SitecanonError):  # No other message is known to be free of passwords.
                    _log.warning("%s Until then, the last good rows answer.", error)
            self.failure, self._running = error, None
            result.set_exception(error)
            if self._on_caller and not isinstance(error, Exception):
                raise
        else:
            seconds = time.monotonic() - started
            quick = loaded.rows <= SMALL_ROWS and (self._by_stamp or seconds < _QUICK_SECONDS)
            # A first load also pays for imports and connections, so a small source is soon timed again.
            is_typical = self._entry is not None or loaded.rows > SMALL_ROWS
            rest = max(_LEAST_REST_SECONDS, _REST_FACTOR * seconds * is_typical)
            self._entry = _Entry(loaded.value, loaded.stamp, started, rest, quick)
            self.failure = self._running = None
            result.set_result(loaded.value)


def _left(started: float, seconds: float) -> float:
    return min(max(started + seconds - time.monotonic(), 0), threading.TIMEOUT_MAX)
