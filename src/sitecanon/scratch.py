"""A throw-away DuckDB database that stays within a memory limit by spilling to a folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

DEFAULT_MEMORY = "400MiB"


@contextmanager
def scratch_database(
    memory: str = DEFAULT_MEMORY, threads: int | None = None, folder: Path | None = None
) -> Iterator[duckdb.DuckDBPyConnection]:
    """`folder` takes the spilled data; the default is the system's temporary folder."""
    with TemporaryDirectory(prefix="sitecanon-", dir=folder) as spill:
        config: dict[str, str | bool | int | float | list[str]] = {
            "memory_limit": memory,
            "temp_directory": spill,
            "preserve_insertion_order": False,
            "autoinstall_known_extensions": False,
            "python_enable_replacements": False,
        }
        if threads:
            config["threads"] = threads
        with duckdb.connect(config=config) as database:
            database.execute("SET enable_progress_bar = false")
            yield database
