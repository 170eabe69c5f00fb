"""One file's entries on their way into the ledger: gathered into columns, and screened value by value."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from sitecanon.audit import limits, values
from sitecanon.audit.ledger import Ledger
from sitecanon.audit.reading import fields
from sitecanon.audit.reading.link_sets import LinkSets
from sitecanon.audit.reading.regular import ENTRIES, LINKS, is_regular, read_regular
from sitecanon.urls.origin import is_local_host

_ROWS_AT_ONCE = 50_000


@dataclass(frozen=True)
class Setting:
    """What every file of one check is read with."""

    ledger: Ledger
    now: datetime
    named_hosts: Collection[str]
    """Someone who points the check at a local server expects local addresses."""
    link_sets: LinkSets = field(default_factory=LinkSets)


class EntryChecker:
    def __init__(self, setting: Setting, file: int) -> None:
        self.setting, self._file = setting, file
        self.count = self.without_address = 0
        self.is_index = self.is_table = False
        self.news = 0
        self.children: list[tuple[int, str]] = []
        """The line and address of each sitemap that an index names."""
        self.origin: str | None = None
        """That of the first absolute address."""
        self._rows: list[tuple[int, str, str | None, int | None]] = []
        self._link_rows: list[tuple[int, str, str]] = []
        self._tables: list[tuple[pa.Table, pa.Table]] = []
        self._stored = 0

    def report(self, code: str, line: int | None = None, url: str | None = None, detail: str = "") -> None:
        self.setting.ledger.report(code, (self._file, line), url, detail)

    def add(self, line: int, loc: str, lastmod: str | None = None, links: tuple[tuple[str, str], ...] = ()) -> None:
        link_set = None
        if links:
            (link_set,), new = self.setting.link_sets.name([links], iter)
            self._link_rows += ((link_set, code, href) for code, href in links if new)
        self._rows.append((line, loc, lastmod, link_set))
        self._added(1)

    def add_element(self, line: int, entry: fields.Element) -> None:
        loc, lastmod = fields.address_and_date(entry)
        for code, detail in fields.misspellings(entry):
            self.report(code, line, loc or None, detail)
        if not loc:
            self.report("loc-missing", line)
            self.without_address += 1
            return
        for code, detail in fields.entry_faults(entry, loc, self.setting.now):
            self.report(code, line, loc, detail)
        self.news += len(entry.all("news:news"))
        self.add(line, loc, lastmod, () if self.is_index else fields.alternates(entry))

    def add_regular(self, block: bytes, first_line: int, links_allowed: bool) -> int | None:
        """Take a run of entries by the fast path, and give its number of line breaks. None where it is not regular."""
        if not is_regular(block, links_allowed):
            return None
        entries, links, breaks = read_regular(block, first_line, self.setting.link_sets)
        self._close_rows()
        self._tables.append((entries, links))
        self._added(len(entries))
        return breaks

    def close(self) -> None:
        if (count := self.count + self.without_address) > limits.MAX_URLS and not self.is_table:
            self.report("too-many-urls", detail=f"{count:,}")
        if self.news > limits.MAX_NEWS:
            self.report("too-many-news", detail=f"{self.news:,}")
        if self.news:
            self.setting.ledger.add("news_files", pa.table({"file": [self._file]}))
        self._flush()

    def _added(self, count: int) -> None:
        self.count += count
        if self.count - self._stored >= _ROWS_AT_ONCE or len(self._link_rows) >= _ROWS_AT_ONCE:
            self._flush()

    def _close_rows(self) -> None:
        if self._rows:
            self._tables.append((_table(self._rows, ENTRIES), _table(self._link_rows, LINKS)))
            self._rows, self._link_rows = [], []

    def _flush(self) -> None:
        self._close_rows()
        if not self._tables:
            return
        entries, links = (pa.concat_tables(tables).combine_chunks() for tables in zip(*self._tables, strict=True))
        self._tables, self._stored = [], self.count
        line, loc, lastmod, link_set = (column.chunk(0) for column in entries.columns)
        url, absolute = _keys(loc, self._screen_addresses(line, loc))
        self._screen_dates(line, loc, lastmod)
        if self.is_index:
            self.children += zip(line.to_pylist(), loc.to_pylist(), strict=True)
            return
        file = pa.repeat(pa.scalar(self._file, pa.int32()), len(line))
        written = pc.if_else(pc.equal(url, loc), None, loc)
        columns = [file, line, url, written, absolute, lastmod, link_set]
        self.setting.ledger.add("entries", pa.table(columns, names=list("1234567")))
        if len(links):
            href = links["href"].chunk(0)
            href, absolute = _keys(href, pc.invert(_matches(href, values.PLAIN_URL)))
            self.setting.ledger.add("alternates", links.set_column(2, "href", href).append_column("absolute", absolute))

    def _screen_addresses(self, line: pa.Array, loc: pa.Array) -> pa.Array:
        """Report the faulty addresses, and mark those that had to be looked at one by one."""
        if not self.origin:
            keys = (values.url_key(address.as_py()) for address in loc)
            self.origin = next((values.root_of(key) for key in keys if key), None)
        plain = pc.and_(_matches(loc, values.PLAIN_URL), pc.less_equal(pc.binary_length(loc), limits.MAX_URL_LENGTH))
        plain = pc.and_not(plain, pc.match_substring_regex(loc, values.SUSPICIOUS_URL))
        public = self.origin is not None and not self._local_host(self.origin)
        odd = pc.invert(pc.and_(plain, pc.starts_with(loc, self.origin) if public else False))
        for number, address in _chosen(odd, line, loc):
            if not (key := values.url_key(address)):
                self.report("loc-not-absolute", number, address)
            elif host := self._local_host(key):
                self.report("loc-local-host", number, address, host)
            for code, detail in values.spelling_faults(address):
                self.report(code, number, address, detail)
        return odd

    def _local_host(self, key: str) -> str | None:
        host = key.split("/", 3)[2].rpartition("@")[2]
        name = host if host.endswith("]") else host.rsplit(":", 1)[0]
        return host if host not in self.setting.named_hosts and is_local_host(name) else None

    def _screen_dates(self, line: pa.Array, loc: pa.Array, lastmod: pa.Array) -> None:
        surely_past = pc.less(lastmod, (self.setting.now - timedelta(days=2)).date().isoformat())
        odd = pc.invert(pc.and_(_matches(lastmod, values.PLAIN_DATE), surely_past))
        texts = pc.unique(lastmod.filter(odd)).to_pylist()
        faults = {text: found for text in texts if (found := list(values.lastmod_faults(text, self.setting.now)))}
        faulty = pc.is_in(lastmod, pa.array(list(faults), pa.string()))
        for number, address, text in _chosen(faulty, line, loc, lastmod):
            for code, detail in faults[text]:
                self.report(code, number, address, detail)


def _table(rows: Iterable[tuple[object, ...]], schema: pa.Schema) -> pa.Table:
    return pa.table(list(zip(*rows, strict=True)) or [()] * len(schema), schema=schema)


def _matches(column: pa.Array, pattern: str) -> pa.Array:
    return pc.match_substring_regex(column, f"^(?:{pattern})$")


def _chosen(mask: pa.Array, *columns: pa.Array) -> Iterable[tuple[Any, ...]]:
    return zip(*(column.filter(mask).to_pylist() for column in columns), strict=True)


def _keys(urls: pa.Array, odd: pa.Array) -> tuple[pa.Array, pa.Array]:
    """Each URL's key, or itself where it has none; and whether it has one. A URL that is not `odd` is its own."""
    keys = pa.array([values.url_key(url) for url in urls.filter(odd).to_pylist()], pa.string())
    keyed = pc.replace_with_mask(urls, odd, keys) if len(keys) else urls
    return pc.coalesce(keyed, urls), keyed.is_valid()
