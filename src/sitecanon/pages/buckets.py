"""Rows set aside in numbered buckets on disk, so that each bucket can later be handled in memory."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from threading import Lock

import pyarrow as pa

_CODEC = "lz4_raw"

BucketReader = Callable[[], pa.RecordBatch]
"""Reads one bucket's rows."""

_Rank = tuple[float | str, ...]
_Span = tuple[_Rank, int, int, int]
"""The rank of some rows, where they start in the file, and their size there and in memory."""


class Buckets:
    """One file, whatever the number of buckets. Threads may add to it at once, and later read from it at once."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._lock = Lock()
        self._schema: pa.Schema | None = None
        self._spans: dict[int, list[_Span]] = {}

    def add(self, rows: pa.RecordBatch, cuts: Sequence[int], rank: _Rank = ()) -> None:
        """BucketReader 0 takes the rows before the first cut, bucket 1 those before the second, and so on.

        Within a bucket, rows that were added with a lower `rank` come first.
        """
        self._schema = rows.schema
        for bucket, (start, end) in enumerate(pairwise([0, *cuts, len(rows)])):
            if start < end:
                serialized = rows[start:end].serialize()
                packed = pa.compress(serialized, _CODEC)
                with self._lock, self._file.open("ab") as file:
                    span = rank, file.tell(), file.write(packed), len(serialized)
                    self._spans.setdefault(bucket, []).append(span)

    def in_order(self) -> Iterator[BucketReader]:
        """Those that have rows."""
        return (partial(self._read, self._spans[bucket]) for bucket in sorted(self._spans))

    def _read(self, spans: list[_Span]) -> pa.RecordBatch:
        batches = []
        with pa.OSFile(str(self._file)) as file:
            for _, start, stored, size in sorted(spans):
                file.seek(start)
                serialized = pa.decompress(file.read_buffer(stored), size, _CODEC)
                batches.append(pa.ipc.read_record_batch(serialized, self._schema))
        return pa.concat_batches(batches)
