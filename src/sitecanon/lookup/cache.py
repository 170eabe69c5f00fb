"""Cache a value computed from a whole source, and refresh it in the background.

A *stamp* is a cheap value, such as a file's size and times, that stays equal while the source is unchanged.
"""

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
_MIN_REST_SECONDS = 1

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
    """When the load began, or when the latest one failed."""
    rest: float
    """The seconds after which the value is loaded again, even if the source seems unchanged."""
    quick: bool
    """Whether the source is small and quick enough for a request to wait for it."""


class RefreshingCache(Generic[T]):
    """A cache of one value, which is loaded again when it is due.

    One load runs at a time. The last good value is served meanwhile, and after a load that failed.

    Requests wait for the first load. They also wait for a small, quick source, so that a change to it shows at once,
    unless its value is meant to be kept and has only just expired.
    """

    def __init__(
        self, load: Callable[[], Loaded[T]], keep: float = 0, *, by_stamp: bool = False, on_caller: bool = False
    ) -> None:
        """Cache what `load` gives, for at least `keep` seconds.

        `by_stamp` loads again when the stamp changes, and only then. `on_caller` runs the loads that a request waits
        for on that request's thread, which an object may be bound to. Such a wait has no timeout.
        """
        self._load = load
        self._keep = keep
        self._by_stamp = by_stamp
        self._on_caller = on_caller
        self._lock = threading.Lock()
        self._entry: _Entry[T] | None = None
        self._running: tuple[Future[T], float] | None = None
        self.failure: BaseException | None = None
        """Why the latest load failed, if it did."""

    @property
    def is_loaded(self) -> bool:
        return self._entry is not None

    def get(self, stamp: Hashable = None, timeout: float = math.inf) -> T:
        """Give the value, and start a load if one is due.

        `stamp` stays equal while the source does, or is None where that cannot be told.
        Raises TimeoutError if the first load has not ended `timeout` seconds after it began.
        """
        entry = self._entry
        if not entry:
            result, started = self._start_or_join_load(None, stamp, self._on_caller)
            return result.result(_seconds_left(started, timeout))
        if not self._is_reload_due(entry, stamp):
            return entry.value
        waits = entry.quick and not self._has_just_expired(entry)
        # An object that is bound to its thread fails in the background.
        on_caller = self._on_caller and (waits or self.failure is not None)
        result, started = self._start_or_join_load(entry, stamp, on_caller)
        if waits:
            wait([result], _seconds_left(started, min(timeout, GRACE_SECONDS)))
        return (self._entry or entry).value

    def _is_reload_due(self, entry: _Entry[T], stamp: Hashable) -> bool:
        """Tell whether to load again: by the stamp alone with `by_stamp`, and otherwise by age and stamp."""
        if self._by_stamp:
            return stamp != entry.stamp
        age = time.monotonic() - entry.since
        if age < self._keep:
            return False
        if age > entry.rest:  # Even unchanged data may give other rows later on, as `WHERE published <= now()` does.
            return True
        return entry.quick and (stamp is None or stamp != entry.stamp)

    def _has_just_expired(self, entry: _Entry[T]) -> bool:
        """Tell whether the value expired so recently that it may be served while it is being refreshed."""
        if self._by_stamp:
            return False
        age = time.monotonic() - entry.since
        return 0 < self._keep < age < self._keep + _STALE_SECONDS

    def _start_or_join_load(self, seen: _Entry[T] | None, stamp: Hashable, on_caller: bool) -> tuple[Future[T], float]:
        """Start a load, or join the one that is running. Return its future and the time at which it began."""
        with self._lock:
            if self._running:
                return self._running
            result: Future[T] = Future()
            entry = self._entry
            if entry and entry is not seen:  # A load has ended since the caller looked.
                result.set_result(entry.value)
                return result, entry.since
            started = time.monotonic()
            self._running = (result, started)
        if on_caller:
            self._run_load(result, started, stamp)
        else:
            threading.Thread(
                target=self._run_load, args=(result, started, stamp), name="sitecanon-load", daemon=True
            ).start()
        return result, started

    def _run_load(self, result: Future[T], started: float, stamp: Hashable) -> None:
        """Load and cache the value, and settle `result`. A failure keeps the last good value, and sets `failure`."""
        try:
            loaded = self._load()
        except BaseException as error:
            last = self._entry
            if last:
                # Without a stamp, only a pause keeps every request from trying again.
                self._entry = _Entry(last.value, stamp, time.monotonic(), last.rest, last.quick and stamp is not None)
                if isinstance(error, SitecanonError):  # No other message is known to be free of passwords.
                    _log.warning("%s Until then, the last good rows answer.", error)
            self.failure = error
            self._running = None
            result.set_exception(error)
            if self._on_caller and not isinstance(error, Exception):
                raise
        else:
            seconds = time.monotonic() - started
            quick = loaded.rows <= SMALL_ROWS and (self._by_stamp or seconds < _QUICK_SECONDS)
            # A first load also pays for imports and connections, so a small source is soon timed again.
            is_typical = self._entry is not None or loaded.rows > SMALL_ROWS
            rest = max(_MIN_REST_SECONDS, _REST_FACTOR * seconds) if is_typical else _MIN_REST_SECONDS
            self._entry = _Entry(loaded.value, loaded.stamp, started, rest, quick)
            self.failure = None
            self._running = None
            result.set_result(loaded.value)


def _seconds_left(started: float, seconds: float) -> float:
    return min(max(started + seconds - time.monotonic(), 0), threading.TIMEOUT_MAX)
