"""Rows set aside in numbered buckets on disk, so that each bucket can later be handled in memory."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from struct import Struct
from threading import Lock
from typing import NamedTuple

import pyarrow as pa

_CODEC = "lz4_raw"
_BUFFER_BYTES = 2**20

BucketReader = Callable[[], pa.RecordBatch]
"""Reads one bucket's rows."""

_Rank = tuple[float | str, ...]


class _Span(NamedTuple):
    """Some rows of one bucket, as they lie in the file."""

    addition: int
    """Which call of `add` brought them."""
    offset: int
    compressed_size: int
    size: int


_PACKED_SPAN = Struct("4q")


class Buckets:
    """Any number of buckets in one file. Threads may add to it at once, and later read from it at once."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._lock = Lock()
        self._schema: pa.Schema | None = None
        self._ranks: list[_Rank] = []
        self._spans: dict[int, bytearray] = defaultdict(bytearray)
        """Each bucket's spans. They are packed, because shuffled rows make one for every bucket and every addition."""

    def add(self, rows: pa.RecordBatch, cuts: Sequence[int], rank: _Rank = ()) -> None:
        """Spread rows over the buckets.

        Bucket 0 takes the rows before the first cut, bucket 1 those before the second, and so on. Within a bucket,
        rows that were added with a lower `rank` come first.
        """
        self._schema = rows.schema
        pieces = {}
        for bucket, (start, end) in enumerate(pairwise([0, *cuts, len(rows)])):
            if start < end:
                serialized = rows[start:end].serialize()
                pieces[bucket] = len(serialized), pa.compress(serialized, _CODEC)
        with self._lock, self._file.open("ab", buffering=_BUFFER_BYTES) as file:
            offset = file.tell()
            for bucket, (size, compressed) in pieces.items():
                span = _Span(len(self._ranks), offset, len(compressed), size)
                self._spans[bucket] += _PACKED_SPAN.pack(*span)
                offset += file.write(compressed)
            self._ranks.append(rank)

    def in_order(self) -> Iterator[BucketReader]:
        """Give a reader for each bucket that has rows, in the order of their numbers."""
        return (partial(self._read_bucket, self._spans[bucket]) for bucket in sorted(self._spans))

    def _read_bucket(self, packed: bytearray) -> pa.RecordBatch:
        """Read one bucket's spans from the file, in the order of their ranks."""
        spans = map(_Span._make, _PACKED_SPAN.iter_unpack(packed))
        batches = []
        with pa.OSFile(str(self._file)) as file:
            for span in sorted(spans, key=lambda span: self._ranks[span.addition]):
                file.seek(span.offset)
                serialized = pa.decompress(file.read_buffer(span.compressed_size), span.size, _CODEC)
                batches.append(pa.ipc.read_record_batch(serialized, self._schema))
        return pa.concat_batches(batches)
