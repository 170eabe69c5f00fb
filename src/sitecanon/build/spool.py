"""Rows set aside in numbered buckets on disk, so that each bucket can later be handled in memory."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from threading import Lock

import numpy as np
import pyarrow as pa


class Spool:
    """One file, whatever the number of buckets. Threads may add to it at once."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._lock = Lock()
        self._writer: pa.RecordBatchFileWriter | None = None
        self._written = 0
        self._batches: dict[int, list[int]] = {}

    def add(self, rows: pa.Table) -> None:
        """`rows` has a column `bucket`."""
        if not rows.num_rows:
            return
        buckets = rows["bucket"].to_numpy()
        rows = rows.drop_columns("bucket")
        if (buckets[1:] < buckets[:-1]).any():
            order = np.argsort(buckets, kind="stable")
            rows, buckets = rows.take(order), buckets[order]
        edges = [0, *(np.flatnonzero(np.diff(buckets)) + 1), len(buckets)]
        with self._lock:
            self._writer = self._writer or pa.ipc.new_file(str(self._file), rows.schema)
            for start, end in pairwise(edges):
                for batch in rows.slice(start, end - start).to_batches():
                    self._writer.write_batch(batch)
                    self._batches.setdefault(int(buckets[start]), []).append(self._written)
                    self._written += 1

    def buckets(self) -> Iterator[pa.Table]:
        """Each bucket that has rows, in order. The file is deleted afterwards."""
        if not self._writer:
            return
        self._writer.close()
        with pa.OSFile(str(self._file)) as file:
            reader = pa.ipc.open_file(file)
            for bucket in sorted(self._batches):
                yield pa.Table.from_batches([reader.get_batch(index) for index in self._batches[bucket]])
        self._file.unlink()
