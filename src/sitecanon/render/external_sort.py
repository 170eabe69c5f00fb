"""The order of entries, and the external sort that gives it.

Entries are ordered by series, by the source's `order` as a number and then as text, and by path. Arrow compares text by
its UTF-8 bytes and Python by code points, which comes to the same.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sitecanon.pages.buckets import BucketReader, Buckets

KEY = ("series", "order_number", "order_text", "path")

PageKey = tuple[int, float, str, str]
"""A page's values for the KEY. `order_number` is infinity where the `order` value is not a number."""


class ExternalSort:
    """Spreads pages over ranges of keys on disk, and then sorts each range in memory. Threads may share it."""

    def __init__(self, file: Path, sample: pa.RecordBatch, weights: np.ndarray) -> None:
        """Choose the ranges from the keys of `sample`. Each gets pages whose `weights` add up to about 1."""
        sample = _sorted(sample.append_column("weight", pa.array(weights)))
        range_numbers = np.cumsum(sample["weight"].to_numpy()).astype(np.int64)
        starts = np.flatnonzero(np.diff(range_numbers, prepend=0))
        self._boundaries = keys_at(sample, starts)
        self._ranges = Buckets(file)

    def add(self, pages: pa.RecordBatch) -> None:
        """Spread a chunk of pages over the ranges."""
        pages = _sorted(pages)
        if len(pages):
            # Ranked by their first key, the chunks of a source that is in order make ranges that are in order too.
            [first] = keys_at(pages, [0])
            self._ranges.add(pages, positions(pages, self._boundaries), rank=first)

    def ranges(self) -> Iterator[BucketReader]:
        """Give a reader for each range, in order. Each reads its pages, sorted."""
        return (partial(_read_sorted, read) for read in self._ranges.in_order())


def _read_sorted(read: BucketReader) -> pa.RecordBatch:
    return _sorted(read())


def _sorted(pages: pa.RecordBatch) -> pa.RecordBatch:
    """Sort pages by the KEY."""
    # A column that is the same throughout decides nothing, and a source is often in order already.
    varying = [name for name in KEY[:-1] if not pages[name][1:].equals(pages[name][:-1])]
    keys = [*varying, "path"]
    leading = pages[keys[0]]
    if pc.all(pc.less(leading[:-1], leading[1:]), min_count=0).as_py():
        return pages
    return pages.take(pc.sort_indices(pages, [(name, "ascending") for name in keys]))


def keys_at(pages: pa.RecordBatch, rows: np.ndarray | Sequence[int]) -> list[PageKey]:
    return list(zip(*pages.select(KEY).take(rows).to_pydict().values(), strict=True))


def positions(pages: pa.RecordBatch, keys: Sequence[PageKey]) -> list[int]:
    """Count, for each key, the sorted `pages` that lie below it, by a binary search for all the keys at once."""
    low = np.zeros(len(keys), np.int64)
    high = np.full(len(keys), len(pages))
    while len(searching := np.flatnonzero(low < high)):
        middle = (low[searching] + high[searching]) // 2
        middle_keys = keys_at(pages, middle)
        below = np.array([key < keys[index] for key, index in zip(middle_keys, searching.tolist(), strict=True)])
        low[searching[below]] = middle[below] + 1
        high[searching[~below]] = middle[~below]
    return list(map(int, low))
