"""The database, scratch folder and threads that one build works with."""

import glob
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import chain, count
from pathlib import Path
from typing import Any, Literal, NewType, TypeVar

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from sitecanon.pages.parquet import read_scratch, write_scratch
from sitecanon.progress import Progress
from sitecanon.quoting import literal
from sitecanon.scratch import Scratch
from sitecanon.urls.cells import CellError

Item = TypeVar("Item")
Result = TypeVar("Result")

Table = NewType("Table", str)
"""The name of a table or a view in the workspace's database."""

_CACHED_VALUES = 2**16
_STREAMED_ROWS = 16_384
_PYTHON_RESULTS = {"text": ("VARCHAR", pa.string()), "list": ("VARCHAR[]", pa.list_(pa.string()))}


@dataclass
class Workspace:
    """Tables live in files, and each step takes a chunk at a time, so memory does not grow with the site."""

    database: duckdb.DuckDBPyConnection
    folder: Path
    pool: ThreadPoolExecutor
    """The threads, which end with the workspace.

    A pool that a generator owned could be joined by the garbage collector, and hang.
    """
    threads: int
    chunk_bytes: int
    """How much data one thread should hold at a time."""
    progress: Progress
    _names: Iterator[int] = field(default_factory=count)
    _functions: list[Callable[[str], object]] = field(default_factory=list)
    _faults: list[CellError] = field(default_factory=list)

    def __post_init__(self) -> None:
        """Register the SQL functions `python_text` and `python_list` in the database."""
        create: Any = partial(self.database.create_function, type="arrow", null_handling="special", side_effects=True)
        for name, (sql_type, arrow_type) in _PYTHON_RESULTS.items():
            create(f"python_{name}", self._make_sql_function(arrow_type), ["INTEGER", "VARCHAR"], sql_type)

    def python(self, function: Callable[[str], object], text: str, returns: Literal["text", "list"] = "text") -> str:
        """Write SQL that calls `function` on the value of the expression `text`. Results are cached by value."""
        self._functions.append(lru_cache(_CACHED_VALUES)(function))
        return f"python_{returns}({len(self._functions) - 1}, {text})"

    def _make_sql_function(self, returns: pa.DataType) -> Callable[[pa.Array, pa.Array], pa.Array]:
        """Make the DuckDB function that calls one of `_functions`, by its number, once for each distinct text."""

        def call(numbers: pa.Array, texts: pa.Array) -> pa.Array:
            distinct = pc.unique(texts)
            function = self._functions[numbers[0].as_py()]
            try:
                results = pa.array(list(map(function, distinct.to_pylist())), returns)
            except CellError as fault:
                self._faults.append(fault)  # DuckDB would keep only its text.
                raise
            return results.take(pc.index_in(texts, distinct))

        return call

    @contextmanager
    def cursor(self, **tables: pa.Table) -> Iterator[duckdb.DuckDBPyConnection]:
        """Open a connection for one thread, which knows `tables` by their names."""
        with self.database.cursor() as cursor:
            for name, table in tables.items():
                cursor.register(name, table)
            try:
                yield cursor
            except (duckdb.Error, OSError):  # Arrow passes a streamed query's error on as an OSError.
                if self._faults:
                    raise self._faults[0] from None
                raise

    def query(self, sql: str, **tables: pa.Table) -> pa.Table:
        with self.cursor(**tables) as cursor:
            return cursor.sql(sql).to_arrow_table()

    def fetch(self, sql: str) -> list[tuple[Any, ...]]:
        with self.cursor() as cursor:
            return cursor.execute(sql).fetchall()

    def is_empty(self, table: Table) -> bool:
        return not self.fetch(f"SELECT 1 FROM {table} LIMIT 1")

    def stream(self, sql: str, **tables: pa.Table) -> Iterator[pa.Table]:
        """Run a query, and give its result in chunks."""
        with self.cursor(**tables) as cursor:
            yield from self.chunks(cursor.sql(sql).to_arrow_reader(_STREAMED_ROWS))

    def chunks(self, batches: Iterable[pa.RecordBatch], times: int = 1) -> Iterator[pa.Table]:
        """Gather batches into tables of about `chunk_bytes`, or so many `times` that."""
        waiting = []
        size = 0
        for batch in batches:
            waiting.append(batch)
            size += batch.nbytes
            if size >= self.chunk_bytes * times:
                yield pa.Table.from_batches(waiting)
                waiting = []
                size = 0
        if waiting:
            yield pa.Table.from_batches(waiting)

    def name(self, stem: str) -> Table:
        """Make a name that no table or file has yet."""
        return Table(f"{stem}_{next(self._names)}")

    def view(self, stem: str, sql: str) -> Table:
        """Create a view of the query under a new name, and give that name."""
        name = self.name(stem)
        self.fetch(f"CREATE VIEW {name} AS {sql}")
        return name

    def save(self, stem: str, sql: str) -> Table:
        """Write the result of a query to disk."""
        name = self.name(stem)
        self.append(name, sql)
        return self.finish(name)

    def append(self, table: Table, sql: str, **tables: pa.Table) -> None:
        """Add the result of a query to the files of `table`. Threads may do so at once."""
        with self.cursor(**tables) as cursor:
            batches = cursor.sql(sql).to_arrow_reader(_STREAMED_ROWS)
            chunks = self.chunks(batches)
            # An empty result is written too, so that the table has its columns.
            for chunk in chain([next(chunks, batches.schema.empty_table())], chunks):
                write_scratch(self.folder / f"{self.name(table)}.parquet", chunk)

    def finish(self, table: Table) -> Table:
        """Make the files of `table` readable by its name. A column that one of them lacks is NULL there."""
        files = literal(f"{glob.escape(str(self.folder))}/{table}_*.parquet")
        self.fetch(
            f"CREATE VIEW {table} AS FROM read_parquet({files}, hive_partitioning = false, union_by_name = true)"
        )
        return table

    def saved_chunks(self, table: Table, schema: pa.Schema) -> list[Callable[[], pa.Table]]:
        """Give a function for each chunk that `append` wrote, which reads the columns of `schema` on any thread."""
        return [partial(read_scratch, file, schema) for file in self.folder.glob(f"{table}_*.parquet")]

    def columns(self, table: Table) -> list[str]:
        return list(self.query(f"FROM {table} LIMIT 0").column_names)

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Call `function` on all threads, in order, and only as far ahead of the caller as keeps them busy.

        DuckDB is set to one thread until the last result has been taken.
        """
        running: deque[Future[Result]] = deque()
        self.database.execute("SET threads = 1")  # DuckDB's own threads would only take turns from these.
        for item in items:
            running.append(self.pool.submit(function, item))
            del item
            if len(running) > self.threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
        self.database.execute(f"SET threads = {self.threads}")
        # DuckDB's freed memory stays with malloc. Arrow has its own allocator and cannot reuse it, so give it back.
        pa.system_memory_pool().release_unused()


def chunk_bytes(memory: int, threads: int) -> int:
    """Work out how much data one thread should hold at a time.

    A chunk grows several times over on its way to XML, and a few are in flight for each thread.
    """
    return memory // (16 * threads)


@contextmanager
def open_workspace(scratch: Scratch, progress: Progress) -> Iterator[Workspace]:
    """Open a scratch folder, a database and a thread pool. On exit, remove them and release Arrow's spare memory."""
    threads = scratch.thread_count
    with scratch.folder() as folder, scratch.database() as database, ThreadPoolExecutor(threads) as pool:
        database.execute("SET enable_external_file_cache = false")
        yield Workspace(database, folder, pool, threads, chunk_bytes(scratch.memory_bytes, threads), progress)
    # What follows, such as the diff of two releases, has a database of its own and cannot reuse this memory.
    for allocator in (pa.default_memory_pool(), pa.system_memory_pool()):
        allocator.release_unused()
