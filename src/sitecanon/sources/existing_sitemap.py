"""An existing sitemap, or a local index, as a list of URLs. Its dates, alternates and media are kept."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree.ElementTree import Element
from xml.sax.saxutils import escape, quoteattr

import pyarrow as pa

from sitecanon.errors import SourceError
from sitecanon.formats.sitemap import local as sitemap
from sitecanon.formats.tables.arrow import BATCH_ROWS
from sitecanon.formats.tables.spool import Spool, spooled
from sitecanon.scratch import Scratch
from sitecanon.sources.listing import EXTENSIONS, Listing, link_xml
from sitecanon.urls.listed import absolute_url

_SETTINGS = ("changefreq", "priority")
_PARTS = (*_SETTINGS, "image", "video", "news", "xhtml")
"""What an entry may hold after its date, in the order in which it is written."""
_COLUMNS = ("url", "position", "lastmod", *_PARTS)
_DEEPEST_MEDIA = 5


@contextmanager
def open_sitemap(file: Path, name: str, origin: str, scratch: Scratch) -> Iterator[Listing]:
    reader = _EntryReader(origin)
    entries = (entry for urlset in _urlsets(file, name, {file}) for entry in sitemap.entries(urlset, "url"))
    with spooled((reader.row(entry) | {"position": n} for n, entry in enumerate(entries)), name, scratch) as rows:
        merged = Spool(_merged(rows, scratch), scratch, ["url"])
    warnings = [f"{name}: {what} ({count:,})." for what, count in sorted(reader.dropped.items())]
    with merged:
        yield Listing(merged, (EXTENSIONS,), frozenset(reader.namespaces), warnings)


def _urlsets(file: Path, name: str, seen: set[Path]) -> Iterator[Path]:
    root = sitemap.root_name(file)
    if root == "urlset":
        yield file
    elif root == "sitemapindex":
        addresses = [sitemap.text_of(entry, "loc") or "" for entry in sitemap.entries(file, "sitemap")]
        children = sitemap.children_beside(file, addresses, None)
        if missing := [address for address in addresses if address not in children]:
            raise SourceError(
                f"{name}: {len(missing):,} of the files that this index names are not beside it, such as"
                f" {missing[0].partition('?')[0].rpartition('/')[2] or '/'}. Download them all into its folder."
            )
        for child in (child for child in children.values() if child not in seen):
            seen.add(child)
            yield from _urlsets(child, str(child), seen)
    else:
        raise SourceError(f"{name}: its root element is <{root}>, so it is not a sitemap, a list or a table.")


def _merged(rows: Spool, scratch: Scratch) -> Iterator[pa.RecordBatch]:
    """One row for each URL. Many sites list a page in one file, and its images, video or news in others."""
    schema = pa.schema([(name, pa.string()) for name in _COLUMNS])
    date, *parts = (f"arg_min(nullif({name}, ''), position::BIGINT)" for name in _COLUMNS[2:])
    with scratch.database() as database:
        database.register("entries", pa.RecordBatchReader.from_batches(schema, rows.batches(_COLUMNS)))
        query = f"SELECT url, {date} AS lastmod, concat({', '.join(parts)}) AS {EXTENSIONS} FROM entries GROUP BY url"
        yield from database.sql(query).to_arrow_reader(BATCH_ROWS // 8)


@dataclass
class _EntryReader:
    origin: str
    namespaces: set[str] = field(default_factory=set)
    dropped: Counter[str] = field(default_factory=Counter)

    def row(self, entry: Element) -> dict[str, object]:
        row: defaultdict[str, str] = defaultdict(str)
        for element in entry:
            prefix, name, text = _prefix(element), sitemap.local_name(element), (element.text or "").strip()
            if prefix and (xml := self._link(element) if prefix == "xhtml" else self._media(element)):
                row[prefix] += xml
                self.namespaces.add(prefix)
            elif name in ("loc", "lastmod", *_SETTINGS) and not prefix:
                row[name] = row[name] or (f"<{name}>{escape(text)}</{name}>" if text and name in _SETTINGS else text)
            elif not prefix:
                self._drop(element)
        return {**row, "url": absolute_url(row["loc"], self.origin) or row["loc"]}

    def _link(self, element: Element) -> str:
        code, href = element.get("hreflang", "").strip(), absolute_url(element.get("href", ""), self.origin)
        if not (code and href):
            self.dropped["links with no hreflang, or with no valid href, are left out"] += 1
        return link_xml(code, href) if code and href else ""

    def _media(self, element: Element, depth: int = 0) -> str:
        if not (prefix := _prefix(element)) or depth > _DEEPEST_MEDIA:
            self._drop(element)
            return ""
        tag = f"{prefix}:{sitemap.local_name(element)}"
        attributes = "".join(f" {key}={quoteattr(value)}" for key, value in element.items() if "{" not in key)
        self.namespaces.add(prefix)
        children = "".join(self._media(child, depth + 1) for child in element)
        return f"<{tag}{attributes}>{children or escape((element.text or '').strip())}</{tag}>"

    def _drop(self, element: Element) -> None:
        self.dropped[f"the element <{sitemap.local_name(element)}> is not one that Google reads, and is left out"] += 1


def _prefix(element: Element) -> str | None:
    return sitemap.extension_of(element.tag.rpartition("}")[0])
