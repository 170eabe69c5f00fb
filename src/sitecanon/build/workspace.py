"""The database, folder and threads that one build works with."""

import glob
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from inspect import Parameter, Signature
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import duckdb
import pyarrow as pa

from sitecanon.errors import PublishError
from sitecanon.machine import memory_budget, thread_count
from sitecanon.quoting import literal
from sitecanon.rules.model import Rules
from sitecanon.scratch import scratch_database
from sitecanon.urls.cells import CellError

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass
class Workspace:
    """The site's rows live in files, and each query takes one piece of them, so memory does not grow with the site."""

    database: duckdb.DuckDBPyConnection
    folder: Path
    pool: ThreadPoolExecutor
    """It ends with the workspace. One that a generator owned could be joined by the garbage collector, and hang."""
    threads: int
    piece_bytes: int
    """How much data one query should hold at a time."""
    _functions: int = 0
    _faults: list[CellError] = field(default_factory=list)

    def python(self, function: Callable[..., str | None], *arguments: str) -> str:
        """SQL that calls `function` on text arguments, once for each distinct set of them in a batch."""

        def in_batches(*columns: pa.Array) -> pa.Array:
            rows = list(zip(*(column.to_pylist() for column in columns), strict=True))
            try:
                results = {row: function(*row) for row in dict.fromkeys(rows)}
            except CellError as fault:
                self._faults.append(fault)  # DuckDB would keep only its text.
                raise
            return pa.array([results[row] for row in rows], pa.string())

        # DuckDB takes the number of arguments from the signature.
        parameters = [Parameter(f"column{index}", Parameter.POSITIONAL_ONLY) for index in range(len(arguments))]
        in_batches.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
        self._functions += 1
        name = f"python_{self._functions}"
        self.database.create_function(  # type: ignore[call-overload]
            name,
            in_batches,
            ["VARCHAR"] * len(arguments),
            "VARCHAR",
            type="arrow",
            null_handling="special",
            side_effects=True,
        )
        return f"{name}({', '.join(arguments)})"

    @contextmanager
    def cursor(self, **tables: pa.Table) -> Iterator[duckdb.DuckDBPyConnection]:
        """A connection for one thread, which knows `tables` by their names."""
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

    def stream(self, sql: str, rows: int) -> Iterator[pa.RecordBatch]:
        with self.cursor() as cursor:
            yield from cursor.sql(sql).to_arrow_reader(rows)

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """In order, on all threads, and only as far ahead of the caller as keeps them busy."""
        running: deque[Future[Result]] = deque()
        for item in items:
            running.append(self.pool.submit(function, item))
            del item
            if len(running) > self.threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()

    @contextmanager
    def one_thread_a_query(self) -> Iterator[None]:
        """While `map` runs the queries, DuckDB's own threads would only take turns from whatever reads the source."""
        self.database.execute("SET threads = 1")
        yield
        self.database.execute(f"SET threads = {self.threads}")

    def parquet(self, pattern: str) -> str:
        """SQL that reads the files of the workspace's folder that match `pattern`."""
        files = literal(f"{glob.escape(str(self.folder))}/{pattern}")
        return f"read_parquet({files}, hive_partitioning = false, union_by_name = true)"


@contextmanager
def open_workspace(rules: Rules, default_folder: Path) -> Iterator[Workspace]:
    memory = memory_budget(rules.build.memory)
    threads = thread_count(rules.build.threads, memory)
    try:
        with (
            TemporaryDirectory(prefix="sitecanon-", dir=rules.scratch_folder or default_folder) as folder,
            scratch_database(rules.build.memory, threads, Path(folder)) as database,
            ThreadPoolExecutor(threads) as pool,
        ):
            database.execute("SET preserve_insertion_order = true; SET enable_external_file_cache = false")
            yield Workspace(database, Path(folder), pool, threads, piece_bytes=memory // (12 * threads))
    except duckdb.OutOfMemoryException as error:
        raise PublishError(f"The build needs more than build.memory, {memory // 2**20} MiB. Raise it.") from error
    except duckdb.IOException as error:
        cause = str(error).splitlines()[0]
        raise PublishError(f"Scratch files cannot be written: {cause}. Free some space, or set build.temp.") from error
