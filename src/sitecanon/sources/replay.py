"""Iterators and cursors as sources. They give their rows once, and then look like an empty source."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary, WeakSet

from sitecanon.errors import SitecanonError, SourceError
from sitecanon.scratch import Scratch

if TYPE_CHECKING:
    from sitecanon.formats.tables.spool import Spool

# What each iterator gave, for as long as the caller holds it and might pass it again. A text is the fault that it met.
_outcomes: "WeakKeyDictionary[object, Spool | str]" = WeakKeyDictionary()
_unread: "WeakSet[Replay]" = WeakSet()


def is_one_shot(rows: object) -> bool:
    """Tell whether `rows` can be read only once, as an iterator or a cursor can."""
    is_cursor = isinstance(rows, Iterable) and hasattr(rows, "fetchone")  # A DuckDB relation runs afresh.
    return is_cursor or isinstance(rows, Iterator) or hasattr(type(rows), "read_next_batch")


class Replay:
    """Reads an iterator when its rows are first needed, or before a fork, and gives the same rows ever after."""

    def __init__(self, rows: Any, place: str, make_spool: Callable[[Any, Scratch], "Spool"], scratch: Scratch) -> None:
        """Wrap `rows` without reading them, and register them to be read before any fork."""
        self._rows = rows
        self._place = place
        self._make_spool = make_spool
        self._default_scratch = scratch
        self._lock = threading.Lock()
        self._pid = os.getpid()
        self._outcome: Spool | str | None = None
        _unread.add(self)

    def spool(self, scratch: Scratch | None = None) -> "Spool":
        """Return the iterator's rows, reading them into `scratch` if this is the first call."""
        scratch = scratch or self._default_scratch
        if self._pid == os.getpid():  # Forked processes share a file's position, so each would get a part.
            with self._lock:
                with suppress(TypeError):
                    self._outcome = _outcomes.get(self._rows)
                _unread.discard(self)
                if self._outcome is None:
                    self._spool_and_remember(scratch)
                elif hasattr(self._rows, "fetchone"):
                    self._spool_new_rows_if_any(scratch)
        if self._outcome is None or isinstance(self._outcome, str):
            raise SourceError(self._outcome or f"{self._place} is an iterator that another process made. Pass a list.")
        return self._outcome

    def _spool_and_remember(self, scratch: Scratch) -> None:
        """Read the iterator into a spool, and remember that, or else the fault that later calls are to report."""
        # What is left of an iterator after a fault would pass for the whole.
        is_tracked = self._remember(f"{self._place} is an iterator that failed when it was first read. Pass a new one.")
        spool = self._make_spool(self._rows, scratch)
        if spool.rows or is_tracked:
            self._remember(spool)
        else:
            self._remember(f"{self._place} is an iterator with no rows, so it may have been read already. Pass a list.")

    def _spool_new_rows_if_any(self, scratch: Scratch) -> None:
        """Read a cursor's new rows, which it has if it was executed again."""
        try:
            first = self._rows.fetchone()
        except Exception:  # It is closed, or belongs to another thread.
            return
        if first is not None:
            self._remember(f"{self._place} is a cursor that failed when it was read. Execute it again.")
            self._remember(self._make_spool(_Resumed(first, self._rows), scratch))

    def _remember(self, outcome: "Spool | str") -> bool:
        """Keep the rows or the fault, and tell whether the iterator will be known again in another site.

        Python's built-in iterators cannot be.
        """
        self._outcome = outcome
        with suppress(TypeError):
            _outcomes[self._rows] = outcome
            return True
        return False


class _Resumed:
    """A cursor, with the row that was fetched from it put back."""

    def __init__(self, first: object, cursor: Any) -> None:
        self._first = first
        self._cursor = cursor
        self.description = getattr(cursor, "description", None)

    def __iter__(self) -> Iterator[object]:
        yield self._first
        yield from self._cursor


def _read_before_fork() -> None:
    for replay in list(_unread):
        with suppress(SitecanonError):
            replay.spool()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_read_before_fork)
