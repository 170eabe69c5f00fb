"""Reading one sitemap, whose compression and format are told by its content and never by its name."""

import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterable, Iterator
from gzip import BadGzipFile
from io import BufferedReader
from itertools import chain

from isal import igzip, isal_zlib

from sitecanon.check import limits
from sitecanon.check.reading.entries import Entries
from sitecanon.check.reading.markup import Unreadable, read_xml

CHUNK_BYTES = 2**23

_GZIP = b"\x1f\x8b"
_HTML = re.compile(rb"<(?:!doctype\s+html|html|head|body)\b", re.IGNORECASE)
_ROOT = re.compile(rb"<(?:[-\w.]+:)?(urlset|sitemapindex|rss|feed)\b")
_ADDRESS_LINE = re.compile(rb"^[ \t]*(?:https?:|/|www\.)", re.IGNORECASE | re.MULTILINE)
_DAMAGED: tuple[type[Exception], ...] = (EOFError, BadGzipFile, isal_zlib.error)  # type: ignore[assignment]


def read_sitemap(stream: BufferedReader, entries: Entries) -> None:
    """Whatever is wrong with the content becomes a finding, and the entries before it are kept."""
    try:
        _read(_chunks(stream, entries), entries)
        if not entries.count + entries.without_address:
            entries.report("empty-sitemap")
    except Unreadable as fault:
        entries.report(fault.code, fault.line, detail=fault.detail)
    if (count := entries.count + entries.without_address) > limits.MAX_URLS:
        entries.report("too-many-urls", detail=f"{count:,}")
    entries.flush()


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


def _chunks(stream: BufferedReader, entries: Entries) -> Iterator[bytes]:
    content, size = _decompressed(stream), 0
    try:
        while chunk := content.read(CHUNK_BYTES):
            if (size := size + len(chunk)) > limits.READ_BYTES:
                raise Unreadable("file-too-large", f"reading stopped at {limits.READ_BYTES:,} bytes")
            yield chunk
    except _DAMAGED:
        raise Unreadable("xml-malformed", "its gzip data is cut off or damaged") from None
    if size > limits.MAX_BYTES:
        entries.report("file-too-large", detail=f"{size:,} bytes before compression")


def _read(chunks: Iterator[bytes], entries: Entries) -> None:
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
        read_xml(chain([first], chunks), entries)
    elif not start or _ADDRESS_LINE.search(start):
        _read_text(chain([first], chunks, [b"\n"]), entries)
    else:
        raise Unreadable("not-a-sitemap", "it is neither XML nor a list of URLs")


def _read_text(chunks: Iterable[bytes], entries: Entries) -> None:
    first_line, rest = 1, b""
    for chunk in chunks:
        whole, ended, rest = (rest + chunk).rpartition(b"\n")
        if len(rest) > CHUNK_BYTES:
            raise Unreadable("not-a-sitemap", f"a line is longer than {CHUNK_BYTES:,} bytes", first_line)
        if whole.strip():
            for number, line in enumerate(whole.splitlines(), first_line):
                if address := line.strip():
                    entries.add(number, address.decode(errors="replace"))
        first_line += whole.count(b"\n") + len(ended)
