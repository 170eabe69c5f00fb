"""Cutting sorted entries into shards that keep their key ranges from one release to the next."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from math import inf

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sitecanon.errors import PublishError
from sitecanon.manifest import Shard, SortKey
from sitecanon.render import xml
from sitecanon.render.external_sort import PageKey, keys_at, positions
from sitecanon.render.layout import Output, Series

# Google's limit for one file.
_MAX_NEWS = 1000
# Neighbours are merged only where that leaves room, or the next new URL would split them again.
_MERGED_SHARE = 0.9


@dataclass(frozen=True)
class ShardEntries:
    """The entries of one shard."""

    origin: str
    series: str
    number: int
    start: SortKey | None
    entries: pa.Table


def cut_shards(batches: Iterable[pa.RecordBatch], series: Series, earlier: Sequence[Shard]) -> Iterator[ShardEntries]:
    """Cut entries into shards, at the key ranges of the `earlier` ones. `batches` are in key order."""
    cutter: _SeriesCutter | None = None
    for batch in batches:
        numbers = batch["series"].to_numpy()
        for number in np.flatnonzero(np.bincount(numbers)).tolist():
            if cutter is None or cutter.series != number:
                if cutter:
                    yield from cutter.end_range()
                cutter = _SeriesCutter(number, series, earlier)
            start, end = numbers.searchsorted([number, number + 1])
            yield from cutter.add(batch[start:end])
    if cutter:
        yield from cutter.end_range()


def merge_small(
    cuts: Iterable[ShardEntries], output: Output, is_new: Callable[[ShardEntries], bool]
) -> Iterator[ShardEntries]:
    """Merge neighbours that fit well into one file, where one of them has to be written anyway."""
    last: ShardEntries | None = None
    for cut in cuts:
        if last and (last.origin, last.series) == (cut.origin, cut.series):
            both = pa.concat_tables([last.entries, cut.entries])
            if _count_fitting(both, output, _MERGED_SHARE) == len(both) and (is_new(last) or is_new(cut)):
                last = replace(last, entries=both)
                continue
        if last:
            yield last
        last = cut
    if last:
        yield last


def _count_fitting(entries: pa.Table, output: Output, share: float = 1) -> int:
    """Count how many of the first entries fit into that share of a file."""
    head = entries[: int(output.sitemap.max_urls * share)]
    sizes = np.cumsum(pc.binary_length(head["xml"]).to_numpy(), dtype=np.int64)
    news = np.cumsum(head["is_news"].to_numpy())
    room = output.sitemap.max_bytes * share - _overhead(output)
    fitting_by_size = sizes.searchsorted(int(room), "right")
    fitting_by_news = news.searchsorted(int(_MAX_NEWS * share), "right")
    return int(min(fitting_by_size, fitting_by_news))


def _overhead(output: Output) -> int:
    return len(xml.header(output.namespaces)) + len(xml.FOOTER)


class _SeriesCutter:
    """Cuts the entries of one series, a range of keys at a time."""

    def __init__(self, number: int, series: Series, earlier: Sequence[Shard]) -> None:
        """Start the series `number`, with the key ranges and shard numbers that it had among the `earlier` shards."""
        self.series = number
        self._output = series.output
        self._origin, self._name = series[number]
        shards = [shard for shard in earlier if (shard.origin, shard.series) == (self._origin, self._name)]
        self._last_number = max((shard.number for shard in shards), default=1)
        self._ranges = deque(sorted((_page_key(number, shard.start), shard.number) for shard in shards if shard.start))
        """The start and the shard number of each earlier range that is still to come."""
        self._number = next((shard.number for shard in shards if not shard.start), 1)
        self._start: PageKey | None = None
        self._is_first = True
        self._waiting: list[pa.RecordBatch] = []

    def add(self, batch: pa.RecordBatch) -> Iterator[ShardEntries]:
        """Take the next entries, and give the shards that they complete."""
        [last] = keys_at(batch, [len(batch) - 1])
        done = 0
        for end in positions(batch, [start for start, _ in self._ranges if start <= last]):
            yield from self._extend(batch[done:end])
            yield from self.end_range()
            self._start, self._number = self._ranges.popleft()
            done = end
        yield from self._extend(batch[done:])

    def end_range(self) -> Iterator[ShardEntries]:
        """Give the current range's last shard. A range with no entries gives none; its keys fall to the one before."""
        if self._waiting:
            yield self._next_shard(pa.Table.from_batches(self._waiting))
        self._waiting = []

    def _extend(self, batch: pa.RecordBatch) -> Iterator[ShardEntries]:
        """Add entries to the current range, and split off a shard whenever it outgrows a file."""
        if not len(batch):
            return
        waiting = pa.Table.from_batches([*self._waiting, batch])
        fitting = _count_fitting(waiting, self._output)
        while fitting < len(waiting):
            if not fitting:
                size = _overhead(self._output) + len(waiting["xml"][0].as_buffer())
                raise PublishError(
                    f"The entry for {waiting['path'][0]} needs a file of {size:,} bytes, and sitemap.max_bytes is"
                    f" {self._output.sitemap.max_bytes:,}. Raise the limit, or give the entry less to hold."
                )
            # New keys mostly come at the end, so the last range fills its files. An inner one is halved instead,
            # or else each later insertion would split off another tiny file.
            taken = (fitting + 1) // 2 if self._ranges else fitting
            yield self._next_shard(waiting[:taken])
            waiting = waiting[taken:]
            self._last_number += 1
            self._number = self._last_number
            [self._start] = keys_at(waiting[:1], [0])
            fitting = _count_fitting(waiting, self._output)
        self._waiting = waiting.to_batches()

    def _next_shard(self, entries: pa.Table) -> ShardEntries:
        """Make the series' next shard from `entries`. The first that is made has no start key."""
        start = None
        if self._start and not self._is_first:
            start = _manifest_key(self._start)
        self._is_first = False
        return ShardEntries(self._origin, self._name, self._number, start, entries)


def _page_key(series: int, key: SortKey) -> PageKey:
    number = inf if key[0] is None else key[0]
    return series, number, key[1], key[2]


def _manifest_key(key: PageKey) -> SortKey:
    _, number, text, path = key
    return None if number == inf else number, text, path
