"""Writing a shard's file and its URL list, unless the store already has them."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from isal import isal_zlib

from sitecanon.build import xml
from sitecanon.build.cutting import Cut
from sitecanon.build.layout import Layout
from sitecanon.build.parquet import write_parquet
from sitecanon.manifest import URL_LIST_COLUMNS, Shard

_GZIP = 31  # zlib's window bits for a gzip header, which then holds no name and no time.
_LEVEL = 1


@dataclass(frozen=True)
class ShardWriter:
    layout: Layout
    origin: str
    folder: Path
    now: str
    header: bytes
    earlier: Sequence[Shard]
    holds: Callable[[Shard], bool]

    def write(self, cut: Cut) -> Shard:
        # In one piece, because gzip's output would otherwise depend on how the entries happened to be batched.
        document = b"".join([self.header, *_bytes_of(cut.entries["xml"]), xml.FOOTER])
        content = sha256(document).hexdigest()
        path = self.layout.file_path(cut.series, cut.number, content)
        places, labels = self._places(cut.entries)
        counts: dict[str, dict[str, int]] = {}
        for (section, locale), urls in sorted(zip(labels, np.bincount(places).tolist(), strict=True)):
            counts.setdefault(section, {})[locale] = counts.get(section, {}).get(locale, 0) + urls
        url_list = f"{sha256(bytes.fromhex(content) + json.dumps(counts).encode()).hexdigest()}.parquet"
        same = next((shard for shard in self.earlier if shard.content == content), None)
        if same and (same.path, same.url_list) == (path, url_list) and self.holds(same):
            return replace(same, series=cut.series, number=cut.number, start=cut.start)

        served = isal_zlib.compress(document, _LEVEL, _GZIP) if self.layout.gzip else document
        digest = sha256(served).hexdigest() if self.layout.gzip else content
        (self.folder / digest).write_bytes(served)
        self._write_list(cut.entries, places, labels, self.folder / url_list)
        return Shard(
            origin=self.origin,
            path=path,
            series=cut.series,
            number=cut.number,
            start=cut.start,
            content=content,
            digest=digest,
            size=len(served),
            url_list=url_list,
            changed=same.changed if same else self.now,
            counts=counts,
        )

    def _places(self, entries: pa.Table) -> tuple[np.ndarray, list[tuple[str, str]]]:
        """For each entry, its position in a list of sections and locales."""
        width = len(self.layout.rules.locales)
        pairs = entries["route"].to_numpy().astype(np.int32) * width + entries["locale"].to_numpy()
        present = np.flatnonzero(np.bincount(pairs))
        routes = [(self.layout.routes[pair // width], pair % width) for pair in present.tolist()]
        labels = [(route.section, route.locales[locale].code) for route, locale in routes]
        return present.searchsorted(pairs), labels

    def _write_list(self, entries: pa.Table, places: np.ndarray, labels: list[tuple[str, str]], file: Path) -> None:
        sections, locales = (pa.DictionaryArray.from_arrays(places, list(names)) for names in zip(*labels, strict=True))
        locations = pc.binary_replace_slice(entries["path"], 0, 0, self.origin)
        table = pa.table([locations, entries["lastmod"], entries["extras"], sections, locales], URL_LIST_COLUMNS)
        write_parquet(file, table, use_dictionary=["section", "locale"], write_statistics=False, store_schema=False)


def _bytes_of(texts: pa.ChunkedArray) -> Iterator[memoryview]:
    """Arrow keeps a column's strings end to end, so they already are the file's bytes."""
    for chunk in texts.chunks:
        if len(chunk):
            _, offsets, data = chunk.buffers()
            edges = np.frombuffer(offsets, np.int32)
            yield memoryview(data)[edges[chunk.offset] : edges[chunk.offset + len(chunk)]]
