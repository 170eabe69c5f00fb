"""Counters that several processes add to without a lock, and that any of them can total."""

import mmap
import secrets
from pathlib import Path

_COUNTER_BYTES = 8
_SUFFIX = ".counters"


class Counters:
    """A row of integers. Each process writes its own, in memory that is mapped to a file of the shared `folder`.

    The file of a dead process stays, so no total ever falls. A single process needs no folder.
    """

    def __init__(self, length: int, folder: Path | None) -> None:
        self._folder = folder
        zeros = bytearray(length * _COUNTER_BYTES)
        memory = _map_new_file(folder, zeros) if folder else zeros
        self._own = memoryview(memory).cast("Q")

    def add(self, position: int, amount: int = 1) -> None:
        """Add to a counter. Only one thread may."""
        self._own[position] += amount

    def totals(self) -> list[int]:
        """Sum each counter over all processes."""
        if not self._folder:
            return self._own.tolist()
        rows = [_read_row(file) for file in self._folder.glob(f"*{_SUFFIX}")]
        return [sum(column) for column in zip(*rows, strict=True)]


def _map_new_file(folder: Path, content: bytearray) -> mmap.mmap:
    """Map a new file. It gets its name only when it is whole, since another process may read it at any moment."""
    file = folder / secrets.token_hex(8)
    file.write_bytes(content)
    with file.rename(file.with_suffix(_SUFFIX)).open("r+b") as stream:
        return mmap.mmap(stream.fileno(), 0)


def _read_row(file: Path) -> list[int]:
    """Read a row one whole integer at a time. A plain read might copy half of one that is being written."""
    with file.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as memory:
        return memoryview(memory).cast("Q").tolist()
