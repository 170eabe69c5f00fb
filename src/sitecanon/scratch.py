"""Scratch space: every temporary folder, file and DuckDB database, within the user's limits."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from io import FileIO
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile, gettempdir
from typing import TYPE_CHECKING, Any, Self

from sitecanon.errors import RuleError, SitecanonError
from sitecanon.locks import lock_exclusively
from sitecanon.machine import MIB, memory_budget, thread_count

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_PREFIX = "sitecanon-"
_LOCK = "owner.lock"
"""A folder's run holds a lock on this file. It is empty until then, so a new folder is not taken for abandoned."""
_DISK_FIX = "Free some space there, or name another folder with --temp or build.temp."


class ScratchError(SitecanonError):
    """The work needs more memory or temporary disk space than it has."""


@dataclass(frozen=True)
class Scratch:
    """The values of `--memory`, `--threads` and `--temp`. None stands for the machine's default."""

    memory: str | None = None
    threads: int | None = None
    parent: Path | None = None

    @property
    def location(self) -> Path:
        return self.parent or Path(gettempdir())

    @property
    def memory_bytes(self) -> int:
        return memory_budget(self.memory)

    @property
    def thread_count(self) -> int:
        return thread_count(self.threads, self.memory_bytes)

    def checked(self, temp_key: str = "--temp") -> Self:
        """Raise RuleError for a setting that cannot be used. Messages call the folder's setting `temp_key`."""
        if self.parent and not (self.parent.is_dir() and os.access(self.parent, os.W_OK)):
            raise RuleError(
                f"{temp_key}: {self.parent} is not a folder that you can write to. Make it, or name another."
            )
        try:
            memory_budget(self.memory)
        except ValueError as error:
            raise RuleError(f"The memory limit {error}") from None
        return self

    def defaulting_to(self, folder: Path) -> Self:
        """Give these settings with `folder` in place of the system's temporary folder."""
        return replace(self, parent=self.parent or folder)

    @contextmanager
    def folder(self) -> Iterator[Path]:
        """Make a private folder, and remove those that killed runs left beside it."""
        with self.explaining_disk_errors():
            temporary = TemporaryDirectory(prefix=_PREFIX, dir=self.parent, ignore_cleanup_errors=True)
        with temporary as name, ExitStack() as stack:
            folder = Path(name)
            with suppress(OSError, ImportError):  # A system without `flock` only goes without the tidying.
                lock_file = stack.enter_context((folder / _LOCK).open("wb", buffering=0))
                lock_exclusively(lock_file.fileno())
                lock_file.write(b"held")
                _remove_abandoned_beside(folder)
            yield folder

    def file(self) -> FileIO:
        """Open an unbuffered file that has no name, so that a killed run leaves nothing behind."""
        with self.explaining_disk_errors():
            return TemporaryFile(prefix=_PREFIX, dir=self.parent, buffering=0)

    @contextmanager
    def database(self) -> Iterator["DuckDBPyConnection"]:
        """Open a database that stays within the memory limit by spilling to a scratch folder."""
        import duckdb

        try:
            with self.folder() as spill, _connect(self, str(spill)) as database:
                yield database
        except duckdb.OutOfMemoryException as error:
            limit = f"{self.memory_bytes // MIB} MiB"
            raise ScratchError(
                f"The work needs more than {limit} of memory. Raise --memory or build.memory."
            ) from error
        except duckdb.IOException as error:
            raise self._disk_error(str(error).splitlines()[0]) from error

    @contextmanager
    def explaining_disk_errors(self) -> Iterator[None]:
        """Turn an OSError from writing scratch files into a ScratchError."""
        try:
            yield
        except OSError as error:
            raise self._disk_error(error.strerror or str(error)) from error

    def _disk_error(self, cause: str) -> ScratchError:
        return ScratchError(f"Scratch files cannot be written in {self.location}: {cause}. {_DISK_FIX}")


def memory_database() -> "DuckDBPyConnection":
    """Open a database that never touches the disk, for work on one batch of rows at a time."""
    return _connect(Scratch(threads=1), spill="")


def _connect(scratch: Scratch, spill: str) -> "DuckDBPyConnection":
    """Open an in-memory DuckDB database within the limits of `scratch`. It spills to the folder `spill`, if any."""
    import duckdb

    config: dict[str, Any] = {
        "memory_limit": f"{scratch.memory_bytes}B",
        "threads": scratch.thread_count,
        "temp_directory": spill,
        "preserve_insertion_order": False,
        "autoinstall_known_extensions": False,
        "python_enable_replacements": False,
    }
    database = duckdb.connect(config=config)
    database.execute("SET enable_progress_bar = false")
    return database


def _remove_abandoned_beside(own: Path) -> None:
    """Delete this user's other scratch folders beside `own` whose lock no running process holds."""
    user = own.stat().st_uid
    for folder in own.parent.glob(f"{_PREFIX}*"):
        with suppress(OSError):  # It is no scratch folder, or its run is still at work.
            if folder != own and folder.lstat().st_uid == user and (folder / _LOCK).stat().st_size:
                with (folder / _LOCK).open("r+b", buffering=0) as lock_file:
                    lock_exclusively(lock_file.fileno())
                    # Moved first: where locks do not reach another machine, its run then fails and reads no part.
                    shutil.rmtree(folder.rename(own / folder.name))
