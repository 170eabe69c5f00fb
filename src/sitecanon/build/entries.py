"""From the listed pages to their XML entries, in the order of their keys.

Versions of a page may lie anywhere in a source, and so may neighbouring keys. Pages are therefore spread into
buckets on disk, first by their group and then by ranges of keys, and each bucket is settled in memory.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sitecanon.build import xml
from sitecanon.build.clusters import cluster
from sitecanon.build.extensions import NEWS_TAG
from sitecanon.build.keys import KEY, PageKey, in_key_order, keys_at, positions
from sitecanon.build.spool import Bucket, Spool
from sitecanon.build.table import SAMPLED, PageTable, Part

Item = TypeVar("Item")

_CARRIED = (*KEY, "route", "locale", "lastmod", "extensions")
_BYTES_AROUND_A_PATH = 70
_LEAST_SAMPLES_FOR_A_BUCKET = 8


class Entries:
    def __init__(self, table: PageTable) -> None:
        self._table, self._work, self._rules = table, table.workspace, table.layout.rules
        self._any_outranked = self._count("outranked") > 0
        self._parts = [part for part in table.parts if part.rows]
        rows = sum(part.rows for part in self._parts)
        self.total = self._count("listed") if self._any_outranked else rows
        self.rivals: list[pa.Array] = []
        """The paths of pages that are not the first of their group and locale, and so have no alternates."""
        self._grouped = len(self._rules.locales) > 1 and any(part.has_versions for part in self._parts)
        self._with_links = self._grouped and "sitemap" in self._rules.languages.hreflang
        size = sum(part.text_bytes for part in self._parts) // max(1, rows) + len(table.origin) + _BYTES_AROUND_A_PATH
        self._bucket_rows = self._work.piece_bytes // (size * (len(self._rules.locales) if self._with_links else 1)) + 1

    def in_order(self) -> Iterator[pa.RecordBatch]:
        """Batches of the KEY, `route`, `locale`, `lastmod`, `extras`, `news` and the entry as `xml`."""
        buckets = (not self._grouped and self._already_apart()) or self._by_range()
        return self._work.map(lambda read: self._rendered(in_key_order(read())), buckets)

    def _count(self, table: str) -> int:
        return int(self._work.query(f"SELECT count(*) FROM {table}")[0][0].as_py())

    def _already_apart(self) -> list[Bucket]:
        """A source that is in order gives parts that hardly overlap, and they serve as buckets. Otherwise none."""
        runs: list[list[Part]] = []
        for part in sorted(self._parts, key=lambda part: part.lowest):
            if not runs or part.lowest > max(earlier.highest for earlier in runs[-1]):
                runs.append([])
            runs[-1].append(part)
            if sum(member.rows for member in runs[-1]) > 2 * self._bucket_rows:
                return []
        return [partial(lambda run: pa.concat_batches([self._listed(p, _CARRIED) for p in run]), run) for run in runs]

    def _by_range(self) -> Iterator[Bucket]:
        ranges, boundaries = Spool(self._work.folder / "ranges"), self._boundaries()

        def into_ranges(unsorted: pa.RecordBatch) -> int:
            pages = in_key_order(unsorted)
            if self._grouped:
                pages = self._linked(pages)
            ranges.add(pages, positions(pages, boundaries))
            return len(pages)

        if self._grouped:
            self._each(lambda read: into_ranges(read()), self._by_group(), "Joining versions")
        else:
            self._each(lambda part: into_ranges(self._listed(part, _CARRIED)), self._parts, "Sorting")
        return ranges.buckets()

    def _each(self, function: Callable[[Item], int], items: Iterable[Item], stage: str) -> None:
        done = 0
        for pages in self._work.map(function, items):
            done += pages
            self._table.progress(stage, done, self.total)

    def _listed(self, part: Part, columns: Sequence[str]) -> pa.RecordBatch:
        return self._table.listed(part, columns, self._any_outranked)

    def _boundaries(self) -> list[PageKey]:
        """Keys that cut the pages into buckets of about equal size."""
        if self.total <= self._bucket_rows:
            return []
        sample = in_key_order(pa.concat_batches([part.sample for part in self._parts]))
        step = max(self._bucket_rows // SAMPLED, _LEAST_SAMPLES_FOR_A_BUCKET)
        return keys_at(sample, np.arange(step, len(sample), step))

    def _by_group(self) -> Iterator[Bucket]:
        groups = Spool(self._work.folder / "groups")
        buckets = min(self.total // (2 * self._bucket_rows) + 1, 2**16)

        def spread(part: Part) -> int:
            pages = self._listed(part, (*_CARRIED, "version_of", "number", "group_hash"))
            numbers = (pages["group_hash"].to_numpy() % buckets).astype(np.uint16)
            order = np.argsort(numbers, kind="stable")
            groups.add(pages.take(order), numbers[order].searchsorted(range(1, buckets)).tolist())
            return len(pages)

        self._each(spread, self._parts, "Grouping versions")
        return groups.buckets()

    def _linked(self, pages: pa.RecordBatch) -> pa.RecordBatch:
        clusters = cluster(pages, self._rules, self._table.origin)
        self.rivals.append(clusters.rivals)
        linked = pages.select(_CARRIED)
        if not self._with_links:
            return linked
        links, digests = (texts.take(clusters.set_of) for texts in (clusters.sets, self._digests(clusters.sets)))
        return linked.append_column("links", links).append_column("links_digest", digests)

    def _digests(self, texts: pa.Array) -> pa.Array:
        """They go into the release's URL lists, so they must not depend on any library's version."""
        if texts.null_count == len(texts):
            return texts
        digests = self._work.query("SELECT left(md5(text), 16) FROM part", part=pa.table({"text": texts}))
        return digests[0].combine_chunks()

    def _rendered(self, pages: pa.RecordBatch) -> pa.RecordBatch:
        links, digests = (pages[name] if self._with_links else None for name in ("links", "links_digest"))
        extras = self._digests(pages["extensions"])
        if digests is not None:
            extras = pc.coalesce(pc.binary_join_element_wise(digests, extras, ""), digests, extras)
        rendered = {
            "xml": xml.entries(self._table.origin, pages["path"], pages["lastmod"], pages["extensions"], links),
            "extras": extras,
            "news": pc.match_substring(pages["extensions"], NEWS_TAG).fill_null(False),
        }
        return pa.record_batch({name: pages[name] for name in (*KEY, "route", "locale", "lastmod")} | rendered)
