"""Loading one sitemap into the facts. Its entries are gathered into columns, and stored a batch at a time."""

from collections.abc import Sequence
from hashlib import blake2b

import pyarrow as pa
import pyarrow.compute as pc

from sitecanon.crawl.facts import Facts
from sitecanon.formats.sitemap.link_sets import LinkSets
from sitecanon.formats.sitemap.reader import SitemapReader
from sitecanon.formats.sitemap.records import Defect, Element, Entry, RegularRun, Unreadable
from sitecanon.formats.sitemap.regular import ENTRIES, LINKS, read_regular
from sitecanon.formats.sitemap.validation import defects_of
from sitecanon.urls.keys import PLAIN_URL, page_key, root_of, url_key

_ROWS_AT_ONCE = 50_000
_MEDIA = ("image:image", "video:video", "news:news")
_PICTURES = {"image": ("image:image", "image:loc"), "video thumbnail": ("video:video", "video:thumbnail_loc")}


class SitemapLoader:
    def __init__(self, facts: Facts, file: int, link_sets: LinkSets, with_extensions: bool, with_media: bool) -> None:
        self._facts = facts
        self._file = file
        self._link_sets = link_sets
        self._with_extensions = with_extensions
        self._with_media = with_media
        self._rows: list[tuple[object, ...]] = []
        self._link_rows: list[tuple[object, ...]] = []
        self._batches: list[tuple[pa.Table, pa.Table]] = []
        """Entries with their new links, waiting to be stored."""
        self._stored_count = 0
        self.entry_count = 0
        self.is_whole = True
        self.first_root: str | None = None
        """The origin, with a slash, of the first absolute URL."""
        self.children: list[tuple[int, str]] = []
        """For an index, the line and the loc of each entry."""

    def load(self, reader: SitemapReader) -> None:
        """Record the file's entries and defects. The entries before a defect that ends the reading are kept."""
        try:
            for record in reader.records():
                if isinstance(record, Entry):
                    self._add_entry(record)
                elif isinstance(record, RegularRun):
                    self._add_run(record)
                else:
                    self._add_defect(record, record.line)
                if max(self.entry_count - self._stored_count, len(self._link_rows)) >= _ROWS_AT_ONCE:
                    self._store(reader)
        except Unreadable as error:
            self.is_whole = False
            self._add_defect(error.defect, error.defect.line)
        self._store(reader)

    def _add_defect(self, defect: Defect, line: int | None, loc: str | None = None) -> None:
        self._facts.record("defects", kind=defect.kind, file=self._file, line=line, loc=loc, detail=defect.detail)

    def _add_entry(self, entry: Entry) -> None:
        """Record an entry's defects and news, and hold its row for the next batch."""
        self.entry_count += 1
        for defect in defects_of(entry):
            self._add_defect(defect, entry.line, entry.loc or None)
        if not entry.loc:
            return
        element = entry.element
        if element:
            for news in element.find_all("news:news"):
                published = news.find_text("news:publication_date")
                self._facts.record("news", file=self._file, line=entry.line, loc=entry.loc, published=published)
            if self._with_media:
                self._add_media(entry, element)
        extensions = _extensions_of(element) if element and self._with_extensions else (None, None, None)
        self._rows.append((entry.line, entry.loc, self._link_set(entry.alternates), entry.lastmod, *extensions))

    def _add_media(self, entry: Entry, element: Element) -> None:
        page = page_key(entry.loc)
        for kind, (parent, child) in _PICTURES.items():
            for url in filter(None, (each.find_text(child) for each in element.find_all(parent))):
                self._facts.record("media", file=self._file, line=entry.line, page=page, kind=kind, url=url)

    def _link_set(self, alternates: tuple[tuple[str, str], ...]) -> int | None:
        """Name an entry's set of hreflang links, and hold their rows if the set is new."""
        if not alternates:
            return None
        [name], is_new = self._link_sets.name([alternates], iter)
        if is_new:
            self._link_rows += ((name, code, href) for code, href in alternates)
        return name

    def _add_run(self, run: RegularRun) -> None:
        self._close_batch()
        entries, links = read_regular(run, self._link_sets)
        self._batches.append((entries, links))
        self.entry_count += len(entries)

    def _close_batch(self) -> None:
        if self._rows:
            self._batches.append((_table(self._rows, ENTRIES), _table(self._link_rows, LINKS)))
            self._rows = []
            self._link_rows = []

    def _store(self, reader: SitemapReader) -> None:
        """Insert the entries and links that are held. An index's entries also become `children`."""
        self._close_batch()
        self._stored_count = self.entry_count
        if not self._batches:
            return
        entries = pa.concat_tables(entries for entries, _ in self._batches).combine_chunks()
        links = pa.concat_tables(links for _, links in self._batches).combine_chunks()
        self._batches = []
        if reader.root == "sitemapindex":
            self.children += zip(entries["line"].to_pylist(), entries["loc"].to_pylist(), strict=True)
            self._store_entries("index_entries", entries)
        else:
            self._store_entries("entries", entries)
        if len(links):
            href, absolute, _ = _keys(links["href"].chunk(0))
            self._facts.insert("alternates", links.set_column(2, "href", href).append_column("absolute", absolute))

    def _store_entries(self, table: str, entries: pa.Table) -> None:
        """Insert entries into `entries` or `index_entries`, each with its URL's key."""
        loc = entries["loc"].chunk(0)
        url, absolute, plain = _keys(loc)
        if not self.first_root and absolute.true_count:
            self.first_root = root_of(url[pc.index(absolute, True).as_py()].as_py())
        columns = {
            "file": pa.repeat(pa.scalar(self._file, pa.int32()), len(entries)),
            "line": entries["line"],
            "url": url,
            "written": pc.if_else(pc.equal(url, loc), None, loc),
            "absolute": absolute,
            "plain": plain,
            "lastmod": entries["lastmod"],
            "link_set": entries["link_set"],
        }
        self._facts.insert(table, pa.table(columns))
        if self._with_extensions:
            extensions = entries.select(["changefreq", "priority", "media"])
            self._facts.insert("extensions", extensions.add_column(0, "url", url))


def _table(rows: Sequence[tuple[object, ...]], schema: pa.Schema) -> pa.Table:
    return pa.table(list(zip(*rows, strict=True)), schema=schema) if rows else schema.empty_table()


def _keys(urls: pa.Array) -> tuple[pa.Array, pa.Array, pa.Array]:
    """Give each URL's key (or the URL itself where it has none), whether it has one, and whether it is plain."""
    plain = pc.match_substring_regex(urls, f"^(?:{PLAIN_URL})$")
    others = pc.invert(plain)
    other_keys = pa.array([url_key(url) for url in urls.filter(others).to_pylist()], pa.string())
    keys = pc.replace_with_mask(urls, others, other_keys) if len(other_keys) else urls
    return pc.coalesce(keys, urls), keys.is_valid(), plain


def _extensions_of(entry: Element) -> tuple[str | None, str | None, str | None]:
    """Read an entry's columns of the table `extensions`."""
    media = [_content(child) for child in entry.children if child.name in _MEDIA]
    # Each kind keeps its own order, which tells Google the main image.
    digest = blake2b(repr(sorted(media, key=lambda content: content[0])).encode(), digest_size=4).hexdigest()
    return entry.find_text("changefreq"), entry.find_text("priority"), f"{len(media)} ({digest})" if media else None


def _content(element: Element) -> tuple[str, str, list[tuple[str, str]], list[object]]:
    return element.name, element.text, sorted(element.attributes.items()), list(map(_content, element.children))
