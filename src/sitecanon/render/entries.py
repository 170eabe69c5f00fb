"""From the listed pages to their XML entries, in the order of their keys.

Versions of a page may lie anywhere in a source, and so may neighbouring keys. Pages are therefore spread into buckets
on disk, first by their group and then by ranges of keys, and each bucket is handled in memory.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sitecanon.pages import alternates
from sitecanon.pages.alternates import HreflangSets, hreflang_sets
from sitecanon.pages.buckets import BucketReader, Buckets
from sitecanon.pages.listed import listed_chunks
from sitecanon.pages.report import WarningTally
from sitecanon.pages.table import IS_LISTED, Pages
from sitecanon.pages.workspace import Workspace
from sitecanon.render import xml
from sitecanon.render.external_sort import KEY, ExternalSort
from sitecanon.render.layout import Series

Item = TypeVar("Item")

_OPTIONAL = {
    **dict.fromkeys(("lastmod", "extensions", "links", "links_digest"), pa.string()),
    "is_news": pa.bool_(),
}
"""The columns that an entry may lack. Only those that a site has go through the sort."""
_SAMPLE_ONE_IN = 256
"""One page in this many is in the sample from which the ranges of keys are chosen."""
_BYTES_AROUND_A_URL = 70
# nginx responds with 502 where a proxied response's headers exceed proxy_buffer_size, which is 4 KB by default.
_MAX_LINK_HEADER = 3500
_BYTES_AROUND_A_LINK = len('<>; rel="alternate"; hreflang="", ')


class Entries:
    def __init__(self, workspace: Workspace, pages: Pages, series: Series) -> None:
        """Count the listed pages with a query, and find which optional columns they have."""
        self.series = series
        self._workspace = workspace
        self._pages = pages
        self._layout = pages.layout
        optional_columns = sorted(_OPTIONAL.keys() & workspace.columns(pages.saved))
        self._carried = ["route", "locale", "host", *KEY[1:], *optional_columns]
        self._listed = f"FROM {pages.table} WHERE {IS_LISTED}"
        [(self.total, grouped)] = workspace.fetch(f"SELECT count(*), count(group_key) {self._listed}")
        codes = [locale.code for locale in pages.layout.locales if locale.code]
        self._has_versions = grouped > 0 and len(codes) > 1
        self._repeats = WarningTally(
            "pages share their group and locale with an earlier row, so they have no alternates"
        )
        self._long_headers = WarningTally(
            "pages have a Link header too long for nginx's default proxy_buffer_size."
            ' Raise that, or take "header" out of locales.hreflang'
        )

    @property
    def warnings(self) -> list[str]:
        """The warnings about hreflang sets, which are complete once `in_order` has been called."""
        return [str(tally) for tally in (self._repeats, self._long_headers) if tally.count]

    def in_order(self) -> Iterator[pa.RecordBatch]:
        """Sort the listed pages on disk at once, and then render their entries lazily, in the order of their keys.

        Each batch has the KEY, the columns that a shard's URL list needs, `is_news`, and each entry as `xml`.
        """
        sample = self._sample()
        weights = sample["bytes"].to_numpy() * (_SAMPLE_ONE_IN / self._workspace.chunk_bytes)
        sort = ExternalSort(self._workspace.folder / self._workspace.name("ranges"), sample, weights)

        def add(pages: pa.RecordBatch) -> int:
            sort.add(self.series.numbered(pages))
            return len(pages)

        if self._has_versions:
            groups = self._by_group(buckets=min(int(weights.sum()) + 1, 2**16))
            self._run_stage("Joining versions", lambda read: add(self._with_links(read())), groups)
        else:
            chunks = listed_chunks(self._workspace, self._pages, self._carried, self.total)
            self._run_stage("Sorting", lambda read: add(_as_batch(read())), chunks)
        return self._workspace.map(lambda read: self._render_entries(read()), sort.ranges())

    def _sample(self) -> pa.RecordBatch:
        """Draw the keys of some pages, each with about as many `bytes` as its entry will have."""
        layout = self._layout
        url_size = f"strlen(path) + {len(layout.origins[0]) + _BYTES_AROUND_A_URL}"
        links = sum(1 + len(locale.extra_codes) for locale in layout.locales) if self._has_versions else 1
        size = f"({url_size}) * {links} + coalesce(extensions_size, 0) AS bytes"
        columns = ", ".join(("route", "locale", "host", *KEY[1:], size))
        sample = self._workspace.query(f"SELECT {columns} {self._listed} AND url_hash < {2**64 // _SAMPLE_ONE_IN}")
        return self.series.numbered(_as_batch(sample))

    def _run_stage(self, stage: str, function: Callable[[Item], int], items: Iterable[Item]) -> None:
        """Call `function` on all threads, and report progress. Each call gives the number of pages that it handled."""
        done = 0
        for pages in self._workspace.map(function, items):
            done += pages
            self._workspace.progress(stage, done, self.total)

    def _by_group(self, buckets: int) -> Iterator[BucketReader]:
        """Spread the listed pages over that many buckets, keeping the versions of each page together."""
        groups = Buckets(self._workspace.folder / self._workspace.name("groups"))

        def spread(chunk: pa.Table) -> int:
            numbers = chunk["bucket"].to_numpy()
            order = np.argsort(numbers, kind="stable")
            groups.add(_as_batch(chunk).take(order), numbers[order].searchsorted(range(1, buckets)).tolist())
            return len(chunk)

        bucket = f"(hash(coalesce(group_key, path), number) % {buckets})::USMALLINT AS bucket"
        columns = ", ".join(dict.fromkeys((*self._carried, *alternates.COLUMNS, bucket)))
        self._run_stage("Grouping versions", spread, self._workspace.stream(f"SELECT {columns} {self._listed}"))
        return groups.in_order()

    def _with_links(self, pages: pa.RecordBatch) -> pa.RecordBatch:
        """Add each page's `links` as XML and their digest, if sitemaps carry them. Also tally the sets' warnings."""
        origins = self._layout.origins
        sets = hreflang_sets(pages, self._layout)
        self._repeats.add(sets.repeats)
        if self._pages.link_header:
            self._long_headers.add(pages["path"].filter(self._has_long_header(sets).take(sets.set_of)))
        pages = pages.select(self._carried)
        if "xhtml" not in self.series.output.namespaces:
            return pages
        # A link's part in the digest leaves out the site's own origin, as stored releases have it.
        origin = xml.origin_of(sets.links, ["", *origins[1:]])
        digested = xml.joined(sets.links["code"], "\t", origin, sets.links["path"], "\n")
        links = _by_set(xml.links(sets.links, origins), sets).take(sets.set_of)
        digests = self._digests(_by_set(digested, sets)).take(sets.set_of)
        return pages.append_column("links", links).append_column("links_digest", digests)

    def _has_long_header(self, sets: HreflangSets) -> pa.Array:
        named = xml.joined(sets.links["code"], xml.origin_of(sets.links, self._layout.origins), sets.links["path"])
        sizes = pc.binary_length(_by_set(named, sets)).to_numpy() + np.diff(sets.offsets) * _BYTES_AROUND_A_LINK
        return pa.array(sizes > _MAX_LINK_HEADER)

    def _digests(self, texts: pa.Array) -> pa.Array:
        """Hash each text. Digests go into the release's URL lists, so they must not depend on a library's version."""
        if texts.null_count == len(texts):
            return texts
        digests = self._workspace.query("SELECT left(md5(text), 16) FROM texts", texts=pa.table({"text": texts}))
        return digests[0].combine_chunks()

    def _render_entries(self, pages: pa.RecordBatch) -> pa.RecordBatch:
        """Render each page as `xml`, and digest its links and extensions as `extras`, by which diffs compare it."""
        for name in _OPTIONAL.keys() - pages.column_names:
            pages = pages.append_column(name, pa.nulls(len(pages), _OPTIONAL[name]))
        rendered = {
            "xml": xml.entries(pages, self._layout.origins),
            "extras": _concatenated(pages["links_digest"], self._digests(pages["extensions"])),
            "is_news": pages["is_news"].fill_null(False),
        }
        return pa.record_batch({name: pages[name] for name in (*KEY, "route", "locale", "lastmod")} | rendered)


def _concatenated(first: pa.Array, second: pa.Array) -> pa.Array:
    """Join each row's two texts end to end. A row that has neither gives null."""
    if first.null_count == len(first):
        return second
    if second.null_count == len(second):
        return first
    return pc.coalesce(pc.binary_join_element_wise(first, second, ""), first, second)


def _by_set(links: pa.Array, sets: HreflangSets) -> pa.Array:
    """Join the texts of each set's links."""
    return pc.binary_join(pa.ListArray.from_arrays(sets.offsets, links), "")


def _as_batch(table: pa.Table) -> pa.RecordBatch:
    columns = [column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in table.columns]
    return pa.record_batch(columns, schema=table.schema)
