"""Cutting sorted entries into shards that keep their key ranges from one release to the next."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import inf

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sitecanon.build.keys import PageKey, keys_at, positions
from sitecanon.build.layout import Layout
from sitecanon.errors import PublishError
from sitecanon.manifest import Key, Shard

# Google's limit for one file.
_MAX_NEWS = 1000


@dataclass(frozen=True)
class Cut:
    series: str
    number: int
    start: Key | None
    entries: pa.Table


def cut_shards(
    batches: Iterable[pa.RecordBatch], layout: Layout, earlier: Sequence[Shard], overhead: int
) -> Iterator[Cut]:
    """`batches` are in key order. `overhead` is the bytes of a file that holds no entry."""
    cutter: _SeriesCutter | None = None
    for batch in batches:
        numbers = batch["series"].to_numpy()
        for series in np.flatnonzero(np.bincount(numbers)).tolist():
            if cutter is None or cutter.series != series:
                yield from cutter.end_range() if cutter else ()
                cutter = _SeriesCutter(series, layout, earlier, overhead)
            start, end = numbers.searchsorted([series, series + 1])
            yield from cutter.add(batch[start:end])
    yield from cutter.end_range() if cutter else ()


class _SeriesCutter:
    def __init__(self, series: int, layout: Layout, earlier: Sequence[Shard], overhead: int) -> None:
        self.series, self._name = series, layout.series[series]
        self._settings = layout.rules.sitemap
        self._room = self._settings.max_bytes - overhead
        own = [shard for shard in earlier if shard.series == self._name]
        self._last_number = max((shard.number for shard in own), default=1)
        self._ranges = deque(sorted((_page_key(series, shard.start), shard.number) for shard in own if shard.start))
        self._number = next((shard.number for shard in own if not shard.start), 1)
        self._start: PageKey | None = None
        self._is_first = True
        self._waiting: list[pa.RecordBatch] = []

    def add(self, batch: pa.RecordBatch) -> Iterator[Cut]:
        [last] = keys_at(batch, [len(batch) - 1])
        done = 0
        for end in positions(batch, [start for start, _ in self._ranges if start <= last]):
            yield from self._extend(batch[done:end])
            yield from self.end_range()
            done, (self._start, self._number) = end, self._ranges.popleft()
        yield from self._extend(batch[done:])

    def end_range(self) -> Iterator[Cut]:
        """A range with no entries left gives no shard; its keys fall to the one before."""
        if self._waiting:
            yield self._cut(pa.Table.from_batches(self._waiting))
        self._waiting = []

    def _extend(self, batch: pa.RecordBatch) -> Iterator[Cut]:
        if not len(batch):
            return
        waiting = pa.Table.from_batches([*self._waiting, batch])
        while (fitting := self._fitting(waiting)) < len(waiting):
            # New keys mostly come at the end, so the last range fills its files. An inner one is halved instead,
            # or else each later insertion would split off another tiny file.
            taken = (fitting + 1) // 2 if self._ranges else fitting
            yield self._cut(waiting[:taken])
            waiting = waiting[taken:]
            self._last_number += 1
            [self._start], self._number = keys_at(waiting[:1], [0]), self._last_number
        self._waiting = waiting.to_batches()

    def _fitting(self, table: pa.Table) -> int:
        head = table[: self._settings.max_urls]
        sizes = np.cumsum(pc.binary_length(head["xml"]).to_numpy(), dtype=np.int64)
        if sizes[0] > self._room:
            limit = self._settings.max_bytes
            raise PublishError(
                f"The entry for {head['path'][0]} needs a file of {limit - self._room + sizes[0]:,} bytes,"
                f" and sitemap.max_bytes is {limit:,}. Raise the limit, or give the entry less to hold."
            )
        news = np.cumsum(head["news"].to_numpy())
        return int(min(sizes.searchsorted(self._room, "right"), news.searchsorted(_MAX_NEWS, "right")))

    def _cut(self, entries: pa.Table) -> Cut:
        start, self._is_first = None if self._is_first else self._start, False
        return Cut(self._name, self._number, start and (None if start[1] == inf else start[1], *start[2:]), entries)


def _page_key(series: int, key: Key) -> PageKey:
    return series, inf if key[0] is None else key[0], key[1], key[2]
