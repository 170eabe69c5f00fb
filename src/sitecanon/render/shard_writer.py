"""Writing a shard's file and its URL list, unless the store already has them."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from isal import isal_zlib

from sitecanon.manifest import URL_LIST_COLUMNS, Carryover, Shard
from sitecanon.pages.parquet import write_parquet
from sitecanon.pages.table import PageLayout
from sitecanon.render import xml
from sitecanon.render.layout import Output
from sitecanon.render.shards import ShardEntries

_GZIP = 31  # zlib's window bits for a gzip header, which then holds no name and no time.
_LEVEL = 1
_BLOCK_BYTES = 2**19

_Piece = bytes | memoryview


@dataclass(frozen=True)
class ShardWriter:
    layout: PageLayout
    output: Output
    folder: Path
    now: str
    carryover: Carryover

    @cached_property
    def _live_shards(self) -> dict[str, Shard]:
        return {shard.content: shard for shard in self.carryover.shards}

    def is_new(self, cut: ShardEntries) -> bool:
        """Tell whether no live file has the content that `cut` would have."""
        return _sha256(self._document(cut)) not in self.carryover.dates

    def write(self, cut: ShardEntries) -> Shard:
        """Write a shard's file and its URL list into `folder`, unless the store has both, and describe the shard."""
        document = self._document(cut)
        content = _sha256(document)
        path = self.output.file_path(cut.series, cut.number, content)
        places, labels = self._sections_and_locales(cut.entries)
        counts: dict[str, dict[str, int]] = {}
        for (section, locale), urls in sorted(zip(labels, np.bincount(places).tolist(), strict=True)):
            counts.setdefault(section, {})[locale] = counts.get(section, {}).get(locale, 0) + urls
        url_list = f"{sha256(bytes.fromhex(content) + json.dumps(counts).encode()).hexdigest()}.parquet"
        changed = self.carryover.dates.get(content, self.now)
        same = self._live_shards.get(content)
        if same and (same.path, same.url_list) == (path, url_list) and self.carryover.is_stored(same):
            return replace(same, series=cut.series, number=cut.number, start=cut.start, changed=changed)

        served = list(_compressed(document)) if self.output.gzip else document
        digest = _sha256(served) if self.output.gzip else content
        with (self.folder / digest).open("wb") as file:
            file.writelines(served)
        self._write_url_list(cut, places, labels, self.folder / url_list)
        return Shard(
            origin=cut.origin,
            path=path,
            series=cut.series,
            number=cut.number,
            start=cut.start,
            content=content,
            digest=digest,
            size=sum(map(len, served)),
            url_list=url_list,
            changed=changed,
            counts=counts,
        )

    def _document(self, cut: ShardEntries) -> list[_Piece]:
        """Give a shard's XML in pieces, without copying its entries."""
        return [xml.header(self.output.namespaces), *_bytes_of(cut.entries["xml"]), xml.FOOTER]

    def _sections_and_locales(self, entries: pa.Table) -> tuple[np.ndarray, list[tuple[str, str]]]:
        """Give each entry's position in a list of the distinct pairs of section and locale, and then that list."""
        width = len(self.layout.locales)
        pairs = entries["route"].to_numpy().astype(np.int32) * width + entries["locale"].to_numpy()
        present = np.flatnonzero(np.bincount(pairs))
        labels = [(self.layout.sections[pair // width], self.layout.locales[pair % width].code) for pair in present]
        return present.searchsorted(pairs), labels

    def _write_url_list(self, cut: ShardEntries, places: np.ndarray, labels: list[tuple[str, str]], file: Path) -> None:
        """Write a shard's URLs as Parquet. `places` is each entry's position in `labels`, of sections and locales."""
        sections = pa.DictionaryArray.from_arrays(places, [section for section, _ in labels])
        locales = pa.DictionaryArray.from_arrays(places, [locale for _, locale in labels])
        entries = cut.entries
        locations = pc.binary_replace_slice(entries["path"], 0, 0, cut.origin)
        table = pa.table([locations, entries["lastmod"], entries["extras"], sections, locales], URL_LIST_COLUMNS)
        write_parquet(file, table, use_dictionary=["section", "locale"], write_statistics=False, store_schema=False)


def _sha256(pieces: Iterable[_Piece]) -> str:
    digest = sha256()
    for piece in pieces:
        digest.update(piece)
    return digest.hexdigest()


def _compressed(pieces: Iterable[_Piece]) -> Iterator[_Piece]:
    """Compress in blocks of one size, or gzip's output would depend on how the entries were batched."""
    compressor = isal_zlib.compressobj(_LEVEL, wbits=_GZIP)
    unfinished = b""
    for piece in pieces:
        while len(unfinished) + len(piece) >= _BLOCK_BYTES:
            missing = _BLOCK_BYTES - len(unfinished)
            yield compressor.compress(unfinished + piece[:missing])
            unfinished = b""
            piece = piece[missing:]
        unfinished += piece
    yield compressor.compress(unfinished)
    yield compressor.flush()


def _bytes_of(texts: pa.ChunkedArray) -> Iterator[memoryview]:
    """Give a column's text without copying it. Arrow keeps its strings end to end, as the file has them."""
    for chunk in texts.chunks:
        if len(chunk):
            _, offsets, data = chunk.buffers()
            edges = np.frombuffer(offsets, np.int32)
            yield memoryview(data)[edges[chunk.offset] : edges[chunk.offset + len(chunk)]]
