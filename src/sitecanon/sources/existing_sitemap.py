"""An existing sitemap, or a local index, as a list of URLs. Its dates, alternates and media are kept."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

import pyarrow as pa

from sitecanon.errors import SourceError
from sitecanon.formats.sitemap.folders import children_beside
from sitecanon.formats.sitemap.links import link_xml
from sitecanon.formats.sitemap.local import entries, root_name
from sitecanon.formats.sitemap.records import Element
from sitecanon.formats.tables.arrow import BATCH_ROWS
from sitecanon.formats.tables.spool import Spool, spooled
from sitecanon.scratch import Scratch
from sitecanon.sources.listing import EXTENSIONS, Listing
from sitecanon.urls.listed import absolute_url

_SETTINGS = ("changefreq", "priority")
_PARTS = (*_SETTINGS, "image", "video", "news", "xhtml")
"""What an entry may hold after its date, in the order in which it is written."""
_COLUMNS = ("url", "position", "lastmod", *_PARTS)
_DEEPEST_MEDIA = 5


@contextmanager
def open_sitemap(file: Path, name: str, origin: str, scratch: Scratch) -> Iterator[Listing]:
    """Read a sitemap, or an index and its files, into a listing with one row for each URL."""
    reader = _EntryReader(origin)
    elements = (entry.element for urlset in _find_urlsets(file, name, {file}) for entry in entries(urlset))
    rows = (reader.row(element) | {"position": position} for position, element in enumerate(filter(None, elements)))
    with spooled(rows, name, scratch) as spool:
        merged = Spool(_merged(spool, scratch), scratch, ["url"])
    warnings = [f"{name}: {what} ({count:,})." for what, count in sorted(reader.dropped.items())]
    with merged:
        yield Listing(merged, (EXTENSIONS,), frozenset(reader.namespaces), warnings)


def _find_urlsets(file: Path, name: str, seen: set[Path]) -> Iterator[Path]:
    """Yield `file` if it is a urlset, or else the urlsets beside it that it indexes, adding those to `seen`.

    Raises SourceError if it is no sitemap, or names a file that is not there.
    """
    root = root_name(file)
    if root == "urlset":
        yield file
    elif root == "sitemapindex":
        urls = [entry.loc for entry in entries(file)]
        children = children_beside(file, urls, None)
        missing = [url for url in urls if url not in children]
        if missing:
            raise SourceError(
                f"{name}: {len(missing):,} of the files that this index names are not beside it, such as"
                f" {missing[0].partition('?')[0].rpartition('/')[2] or '/'}. Download them all into its folder."
            )
        for child in (child for child in children.values() if child not in seen):
            seen.add(child)
            yield from _find_urlsets(child, str(child), seen)
    else:
        raise SourceError(f"{name}: its root element is <{root}>, so it is not a sitemap, a list or a table.")


def _merged(rows: Spool, scratch: Scratch) -> Iterator[pa.RecordBatch]:
    """Merge the rows of each URL. Many sites list a page in one file, and its images, video or news in others."""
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
        """Convert a `<url>` to a row: its URL and date as text, and its other parts as XML.

        The prefixes that it uses go into `namespaces`, and what is left out is counted in `dropped`.
        """
        row: defaultdict[str, str] = defaultdict(str)
        for element in entry.children:
            prefix, _, name = element.name.rpartition(":")
            text = element.text.strip()
            if prefix:
                row[prefix] += self._alternate_xml(element) if prefix == "xhtml" else self._media_xml(element)
            elif name in _SETTINGS:
                row[name] = row[name] or (f"<{name}>{escape(text)}</{name}>" if text else "")
            elif name in ("loc", "lastmod"):
                row[name] = row[name] or text
            else:
                self._drop(element)
        return {**row, "url": absolute_url(row["loc"], self.origin) or row["loc"]}

    def _alternate_xml(self, element: Element) -> str:
        """Write an `<xhtml:link>` with an absolute href, or drop it if it lacks a code or a valid href."""
        code = element.attributes.get("hreflang", "").strip()
        href = absolute_url(element.attributes.get("href", ""), self.origin)
        if not (code and href):
            self.dropped["links with no hreflang, or with no valid href, are left out"] += 1
            return ""
        self.namespaces.add("xhtml")
        return link_xml(code, href)

    def _media_xml(self, element: Element, depth: int = 0) -> str:
        """Write an image, video or news element as XML, dropping what has no prefix or is nested too deep."""
        prefix = element.name.rpartition(":")[0]
        if not prefix or depth > _DEEPEST_MEDIA:
            self._drop(element)
            return ""
        self.namespaces.add(prefix)
        # Expat puts a space between an attribute's namespace and its name.
        attributes = "".join(
            f" {key}={quoteattr(value)}" for key, value in element.attributes.items() if " " not in key
        )
        children = "".join(self._media_xml(child, depth + 1) for child in element.children)
        return f"<{element.name}{attributes}>{children or escape(element.text.strip())}</{element.name}>"

    def _drop(self, element: Element) -> None:
        name = element.name.rpartition(":")[2]
        self.dropped[f"the element <{name}> is not one that Google reads, and is left out"] += 1
