"""Every source of a build, checked first and then read once, under one time limit."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from queue import Empty, Full, Queue
from typing import TYPE_CHECKING, Self

from sitecanon.errors import SourceError
from sitecanon.rules.model import Rules
from sitecanon.sources.columns import PLACEHOLDER, match_columns, place_of
from sitecanon.sources.sql.database import subquery
from sitecanon.sources.sql.drivers import database_of
from sitecanon.sources.sql.worker import Worker

if TYPE_CHECKING:
    import pyarrow as pa

_BATCHES_AHEAD = 2
_POLL_SECONDS = 0.1


@dataclass(frozen=True)
class _OpenSource:
    columns: list[str]
    read: Callable[[], Iterator["pa.RecordBatch"]]


class Snapshot:
    """The sources that one build reads.

    Those of one database share one read-only transaction, in a process that starts here and is not awaited.
    """

    def __init__(self, rules: Rules, objects: Mapping[str, object]) -> None:
        """Start the time limit, and a worker process for each database in use. Raise SourceError if one cannot."""
        self._rules = rules
        self._objects = objects
        self._deadline = time.monotonic() + rules.database.timeout
        self._sources: dict[str, _OpenSource] = {}
        self._closed = threading.Event()
        databases = {name: database_of(rules, name, objects) for name in rules.used_sources}
        with ExitStack() as stack:
            try:
                workers = {
                    database: stack.enter_context(closing(Worker(database, self._deadline, rules.scratch)))
                    for database in dict.fromkeys(filter(None, databases.values()))
                }
            except OSError as error:
                raise SourceError(f"{rules.name}: cannot start a process to read the database: {error}.") from None
            self._stack = stack.pop_all()
        self._workers = {name: workers[database] if database else None for name, database in databases.items()}

    @contextmanager
    def opened(self) -> Iterator[Self]:
        """Open every source in use and check its columns, and close the snapshot at the end."""
        with closing(self):
            # Databases go first: they are checked without reading a row, while an API is read whole as it is opened.
            for name, worker in sorted(self._workers.items(), key=lambda item: item[1] is None):
                with self._reporting_timeout(name):
                    self._sources[name] = self._open_query(name, worker) if worker else self._open_reader(name)
            yield self

    def close(self) -> None:
        self._closed.set()
        self._stack.close()

    @property
    def names(self) -> list[str]:
        """The names of the sources in use."""
        return list(self._workers)

    def columns(self, name: str) -> list[str]:
        """List the columns that the rules need of a source, in their spelling, and `id` where that gives the order."""
        return self._sources[name].columns or [PLACEHOLDER]

    def batches(self, name: str) -> Iterator["pa.RecordBatch"]:
        """Yield a source's rows in batches of `columns(name)`, each column `string` or `int64`.

        Read one source to its end before the next, and each only once.
        """
        batches = self._sources[name].read()
        with self._reporting_timeout(name):
            # The caller's own objects, such as a database cursor, may be bound to its thread.
            if name not in self._objects:
                batches = self._read_ahead(batches)
            for batch in batches:
                if time.monotonic() > self._deadline:
                    raise TimeoutError
                yield batch.rename_columns(self.columns(name))

    def _open_query(self, name: str, worker: Worker) -> _OpenSource:
        """Check the columns of a database source against the rules, without reading a row."""
        place = place_of(self._rules, name)
        query = subquery(self._rules.sources[name].sql or "")
        fields = worker.describe(place, query)
        matched = match_columns(self._rules, name, list(fields))
        wanted = [fields[spelling] for spelling in matched.values()]
        return _OpenSource(list(matched), lambda: worker.batches(place, query, wanted))

    def _open_reader(self, name: str) -> _OpenSource:
        """Open a file, API or Python source until the snapshot closes, and check its columns against the rules."""
        from sitecanon.sources.readers import open_reader

        reader = self._stack.enter_context(open_reader(self._rules, name, self._objects))
        present = reader.columns()
        matched = match_columns(self._rules, name, present)
        wanted = list(matched.values()) or list(present or ())[:1]
        return _OpenSource(list(matched), lambda: iter(()) if present is None else reader.batches(wanted))

    def _read_ahead(self, batches: Iterator["pa.RecordBatch"]) -> Iterator["pa.RecordBatch"]:
        """Read in a thread, so that reading overlaps the caller's work and a wait can be given up."""
        ready: Queue[pa.RecordBatch | BaseException | None] = Queue(_BATCHES_AHEAD)

        def offer(item: "pa.RecordBatch | BaseException | None") -> bool:
            """Queue an item when there is room. Return False if the snapshot is closed first."""
            while not self._closed.is_set():
                with suppress(Full):
                    ready.put(item, timeout=_POLL_SECONDS)
                    return True
            return False

        def fill() -> None:
            try:
                for batch in batches:
                    if not offer(batch):
                        return
                offer(None)
            except BaseException as error:
                offer(error)

        threading.Thread(target=fill, name="sitecanon-read", daemon=True).start()
        while time.monotonic() < self._deadline and not self._closed.is_set():
            try:
                item = ready.get(timeout=_POLL_SECONDS)
            except Empty:
                continue
            if item is None:
                return
            if isinstance(item, BaseException):
                raise item
            yield item
        raise TimeoutError

    @contextmanager
    def _reporting_timeout(self, name: str) -> Iterator[None]:
        """Turn a TimeoutError into a SourceError that names the source."""
        try:
            yield
        except TimeoutError:
            raise SourceError(
                f"{place_of(self._rules, name)}: not read within the time limit of {self._rules.database.timeout:g}"
                " seconds. Find what holds the source up, or raise database.timeout."
            ) from None
