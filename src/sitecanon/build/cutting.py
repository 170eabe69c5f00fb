"""Cutting sorted entries into shards that keep their key ranges from one release to the next."""

from bisect import bisect_left
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import inf

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sitecanon.build.layout import Layout
from sitecanon.errors import PublishError
from sitecanon.manifest import Key, Shard

# Google's limit for one file.
_MAX_NEWS = 1000

SortKey = tuple[float, str, str]


@dataclass(frozen=True)
class Cut:
    series: str
    number: int
    start: Key | None
    entries: pa.Table


def cut_shards(tables: Iterable[pa.Table], layout: Layout, earlier: Sequence[Shard], overhead: int) -> Iterator[Cut]:
    """`tables` are in key order. `overhead` is the bytes of a file that holds no entry."""
    cutter: _SeriesCutter | None = None
    for table in tables:
        numbers = table["series"].to_numpy()
        for number in np.unique(numbers):
            series = layout.series[number]
            if cutter is None or cutter.series != series:
                yield from cutter.end_range() if cutter else ()
                cutter = _SeriesCutter(series, layout, [shard for shard in earlier if shard.series == series], overhead)
            start, end = np.searchsorted(numbers, [number, number + 1])
            yield from cutter.add(table.slice(start, end - start))
    yield from cutter.end_range() if cutter else ()


class _SeriesCutter:
    def __init__(self, series: str, layout: Layout, earlier: list[Shard], overhead: int) -> None:
        self.series = series
        self._settings = layout.rules.sitemap
        self._room = self._settings.max_bytes - overhead
        self._last_number = max((shard.number for shard in earlier), default=1)
        self._ranges = deque(sorted((_sort_key(shard.start), shard.number) for shard in earlier if shard.start))
        self._number = next((shard.number for shard in earlier if not shard.start), 1)
        self._start: SortKey | None = None
        self._is_first = True
        self._waiting: list[pa.Table] = []

    def add(self, table: pa.Table) -> Iterator[Cut]:
        while self._ranges:
            start, number = self._ranges[0]
            end = bisect_left(range(table.num_rows), start, key=lambda index: _key(table, index))
            if end == table.num_rows:
                break
            yield from self._extend(table.slice(0, end))
            yield from self.end_range()
            table, self._start, self._number = table.slice(end), start, number
            self._ranges.popleft()
        yield from self._extend(table)

    def end_range(self) -> Iterator[Cut]:
        """A range with no entries left gives no shard; its keys fall to the one before."""
        if self._waiting:
            yield self._cut(pa.concat_tables(self._waiting))
        self._waiting = []

    def _extend(self, table: pa.Table) -> Iterator[Cut]:
        if not table.num_rows:
            return
        waiting = pa.concat_tables([*self._waiting, table])
        while (fitting := self._fitting(waiting)) < waiting.num_rows:
            # New keys mostly come at the end, so the last range fills its files. An inner one is halved instead,
            # or else each later insertion would split off another tiny file.
            taken = (fitting + 1) // 2 if self._ranges else fitting
            yield self._cut(waiting.slice(0, taken))
            waiting = waiting.slice(taken)
            self._last_number += 1
            self._start, self._number = _key(waiting, 0), self._last_number
        self._waiting = [waiting]

    def _fitting(self, table: pa.Table) -> int:
        head = table.slice(0, self._settings.max_urls)
        sizes = np.cumsum(pc.binary_length(head["xml"]).to_numpy(), dtype=np.int64)
        if sizes[0] > self._room:
            limit = self._settings.max_bytes
            raise PublishError(
                f"The entry for {head['path'][0]} needs a file of {limit - self._room + sizes[0]:,} bytes,"
                f" and sitemap.max_bytes is {limit:,}. Raise the limit, or give the entry less to hold."
            )
        news = np.cumsum(head["news"].to_numpy())
        return int(min(np.searchsorted(sizes, self._room, "right"), np.searchsorted(news, _MAX_NEWS, "right")))

    def _cut(self, entries: pa.Table) -> Cut:
        start, self._is_first = None if self._is_first else self._start, False
        return Cut(self.series, self._number, start and (None if start[0] == inf else start[0], *start[1:]), entries)


def _key(table: pa.Table, index: int) -> SortKey:
    return table["order_number"][index].as_py(), table["order_text"][index].as_py(), table["path"][index].as_py()


def _sort_key(key: Key) -> SortKey:
    return inf if key[0] is None else key[0], key[1], key[2]
