"""Read one sitemap. Its compression and format are detected from its content, never from its name."""

import csv
import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterable, Iterator
from gzip import BadGzipFile
from io import BufferedReader
from itertools import chain

from isal import igzip, isal_zlib

from sitecanon.audit import limits
from sitecanon.audit.reading.entries import EntryChecker
from sitecanon.audit.reading.table import UrlColumn, find_url_column
from sitecanon.audit.reading.xml import Unreadable, read_xml

CHUNK_BYTES = 2**23

_SPACES = " \t\v\f"
_GZIP = b"\x1f\x8b"
_HTML = re.compile(rb"<(?:!doctype\s+html|html|head|body)\b", re.IGNORECASE)
_ROOT = re.compile(rb"<(?:[-\w.]+:)?(urlset|sitemapindex|rss|feed)\b")
_DECLARATION = re.compile(rb"<\?xml\s[^<>\r\n]*\?>")
_ADDRESS_LINE = re.compile(rb"^[ \t]*(?:https?:|/|www\.)", re.IGNORECASE | re.MULTILINE)
_DAMAGED: tuple[type[Exception], ...] = (EOFError, BadGzipFile, isal_zlib.error)  # type: ignore[assignment]


def read_sitemap(stream: BufferedReader, entries: EntryChecker, or_table: bool = False) -> bool:
    """Gives whether it was read to its end. A fault becomes a finding, and the entries before it are kept.

    `or_table` also accepts a CSV file with a header. No crawler does, so it is only for a file that the user named.
    """
    try:
        _read(_chunks(stream, entries), entries, or_table)
        if not entries.count + entries.without_address:
            entries.report("empty-sitemap")
    except Unreadable as fault:
        entries.report(fault.code, fault.line, detail=fault.detail)
        return False
    finally:
        entries.close()
    return True


def root_name(stream: BufferedReader) -> str | None:
    """The root element that the first few kilobytes suggest, where it is a sitemap's."""
    try:
        root = _ROOT.search(_decompressed(stream).read(4096))
    except _DAMAGED:
        return None
    return root[1].decode() if root else None


def _decompressed(stream: BufferedReader) -> BufferedReader | igzip.IGzipFile:
    if stream.peek(2).startswith(_GZIP):
        return igzip.IGzipFile(fileobj=stream, mode="rb")  # type: ignore[no-untyped-call]
    return stream


def _chunks(stream: BufferedReader, entries: EntryChecker) -> Iterator[bytes]:
    content, size = _decompressed(stream), 0
    try:
        while chunk := content.read(CHUNK_BYTES):
            if (size := size + len(chunk)) > limits.READ_BYTES:
                raise Unreadable("file-too-large", f"reading stopped at {limits.READ_BYTES:,} bytes")
            yield chunk
    except _DAMAGED:
        raise Unreadable("xml-malformed", "its gzip data is cut off or damaged") from None
    if size > limits.MAX_BYTES and not entries.is_table:
        entries.report("file-too-large", detail=f"{size:,} bytes before compression")


def _read(chunks: Iterator[bytes], entries: EntryChecker, or_table: bool) -> None:
    first = next(chunks, b"").removeprefix(BOM_UTF8)
    if first.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        raise Unreadable("wrong-encoding", "UTF-16")
    if first.startswith(_GZIP):
        raise Unreadable("not-a-sitemap", "it is compressed twice")
    start = first.lstrip()[:4096]
    root = _ROOT.search(start)
    if _HTML.match(start) or (not root and _HTML.search(start)):
        raise Unreadable("not-a-sitemap", "it is an HTML page")
    if root or start.startswith(b"<"):
        read_xml(chain([_declaration_first(first, entries)], chunks), entries)
    elif or_table and (column := find_url_column(first[: 2**16])):
        _read_table(_lines(chain([first], chunks)), column, entries)
    elif not start or _ADDRESS_LINE.search(start):
        for number, line in _lines(chain([first], chunks)):
            entries.add(number, line.strip(_SPACES))
    else:
        raise Unreadable("not-a-sitemap", "it is neither XML nor a list of URLs")


def _declaration_first(start: bytes, entries: EntryChecker) -> bytes:
    """Report what stands before the XML declaration, and drop all but its line breaks, so that the rest can be read."""
    declaration = _DECLARATION.search(start)
    if not declaration or not (before := start[: declaration.start()]) or _ROOT.search(before):
        return start
    what = "text" if before.strip() else "white space, such as a blank line,"
    breaks = before.count(b"\n")
    entries.report("xml-malformed", breaks + 1, detail=f"{what} stands before its XML declaration. Remove it")
    return declaration[0] + b"\n" * breaks + start[declaration.end() :]


def _lines(chunks: Iterable[bytes]) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, with their numbers."""
    first_line, rest = 1, b""
    for chunk in chain(chunks, [b"\n"]):
        whole, ended, rest = (rest + chunk).rpartition(b"\n")
        if len(rest) > CHUNK_BYTES:
            raise Unreadable("not-a-sitemap", f"a line is longer than {CHUNK_BYTES:,} bytes", first_line)
        if whole.strip():
            for number, line in enumerate(whole.splitlines(), first_line):
                if line.strip():
                    yield number, line.decode(errors="replace")
        first_line += whole.count(b"\n") + len(ended)


def _read_table(lines: Iterable[tuple[int, str]], column: UrlColumn, entries: EntryChecker) -> None:
    entries.is_table, number = True, 0

    def below_header() -> Iterator[str]:
        nonlocal number
        for number, line in lines:
            if number > column.header_lines:
                yield line

    try:
        for row in csv.reader(below_header(), delimiter=column.delimiter, skipinitialspace=True, strict=True):
            if address := "".join(row[column.position : column.position + 1]).strip():
                entries.add(number, address)
            elif "".join(row).strip():
                entries.report("loc-missing", number)
    except csv.Error as error:
        raise Unreadable("not-a-sitemap", f"its CSV is malformed ({error})", number) from None
