"""The order of entries: by series, by the source's `order` as a number and then as text, and by path.

Arrow compares text by its UTF-8 bytes and Python by code points, which comes to the same.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

KEY = ("series", "order_number", "order_text", "path")

PageKey = tuple[int, float, str, str]
"""The number is infinity where the `order` value is not one."""


def in_key_order(pages: pa.RecordBatch) -> pa.RecordBatch:
    """A column that is the same throughout decides nothing, and a source is often in order already."""
    varying = [name for name in KEY[:-1] if not pages[name][1:].equals(pages[name][:-1])]
    numbers = pages["order_number"].to_numpy()
    if "series" not in varying and (numbers[1:] > numbers[:-1]).all():
        return pages
    return pages.take(pc.sort_indices(pages, [(name, "ascending") for name in (*varying, "path")]))


def keys_at(pages: pa.RecordBatch, rows: np.ndarray | Sequence[int]) -> list[PageKey]:
    return list(zip(*pages.select(KEY).take(rows).to_pydict().values(), strict=True))


def positions(pages: pa.RecordBatch, keys: Sequence[PageKey]) -> list[int]:
    """For each key, how many of the sorted `pages` lie below it: a binary search for all the keys at once."""
    low, high = np.zeros(len(keys), np.int64), np.full(len(keys), len(pages))
    while len(searching := np.flatnonzero(low < high)):
        middle = (low[searching] + high[searching]) // 2
        below = np.array(
            [found < keys[index] for found, index in zip(keys_at(pages, middle), searching.tolist(), strict=True)]
        )
        low[searching[below]], high[searching[~below]] = middle[below] + 1, middle[~below]
    return list(map(int, low))
