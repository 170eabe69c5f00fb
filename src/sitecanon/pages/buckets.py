"""Rows set aside in numbered buckets on disk, so that each bucket can later be handled in memory."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from threading import Lock
from typing import NamedTuple

import pyarrow as pa

_CODEC = "lz4_raw"

BucketReader = Callable[[], pa.RecordBatch]
"""Reads one bucket's rows."""

_Rank = tuple[float | str, ...]


class _Span(NamedTuple):
    """Some rows of one bucket, as they lie in the file."""

    rank: _Rank
    offset: int
    compressed_size: int
    size: int


class Buckets:
    """Any number of buckets in one file. Threads may add to it at once, and later read from it at once."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._lock = Lock()
        self._schema: pa.Schema | None = None
        self._spans: dict[int, list[_Span]] = {}

    def add(self, rows: pa.RecordBatch, cuts: Sequence[int], rank: _Rank = ()) -> None:
        """Spread rows over the buckets.

        Bucket 0 takes the rows before the first cut, bucket 1 those before the second, and so on. Within a bucket,
        rows that were added with a lower `rank` come first.
        """
        self._schema = rows.schema
        for bucket, (start, end) in enumerate(pairwise([0, *cuts, len(rows)])):
            if start < end:
                serialized = rows[start:end].serialize()
                compressed = pa.compress(serialized, _CODEC)
                with self._lock, self._file.open("ab") as file:
                    offset = file.tell()
                    compressed_size = file.write(compressed)
                    span = _Span(rank, offset, compressed_size, len(serialized))
                    self._spans.setdefault(bucket, []).append(span)

    def in_order(self) -> Iterator[BucketReader]:
        """Give a reader for each bucket that has rows, in the order of their numbers."""
        return (partial(self._read_bucket, self._spans[bucket]) for bucket in sorted(self._spans))

    def _read_bucket(self, spans: list[_Span]) -> pa.RecordBatch:
        """Read one bucket's spans from the file, in the order of their ranks."""
        batches = []
        with pa.OSFile(str(self._file)) as file:
            for span in sorted(spans):
                file.seek(span.offset)
                serialized = pa.decompress(file.read_buffer(span.compressed_size), span.size, _CODEC)
                batches.append(pa.ipc.read_record_batch(serialized, self._schema))
        return pa.concat_batches(batches)
