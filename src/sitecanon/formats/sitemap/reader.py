"""Reading one sitemap as a stream. Its compression and format are detected from its content, never from its name."""

import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from io import BufferedReader, BytesIO
from itertools import chain

from sitecanon.formats.sitemap import limits
from sitecanon.formats.sitemap.compression import DAMAGED, GZIP_MAGIC, HEAD_BYTES, decompressed, head_of
from sitecanon.formats.sitemap.records import Defect, DefectKind, Record, Unreadable
from sitecanon.formats.sitemap.text import find_url_table, read_list, read_table
from sitecanon.formats.sitemap.xml import XmlReader

CHUNK_BYTES = 2**23
_LENIENT_CHUNK_BYTES = 2**16

_UTF16 = (BOM_UTF16_LE, BOM_UTF16_BE)
_HTML = re.compile(rb"<(?:!doctype\s+html|html|head|body)\b", re.IGNORECASE)
_ROOT = re.compile(rb"<(?:[-\w.]+:)?(urlset|sitemapindex|rss|feed)\b")
_DECLARATION = re.compile(rb"<\?xml\s[^<>\r\n]*\?>")
_URL_LINE = re.compile(rb"^[ \t]*(?:https?:|/|www\.)", re.IGNORECASE | re.MULTILINE)


class SitemapReader:
    """Reads a sitemap as a crawler does or, if `lenient`, reads all that can be had from an XML one.

    A lenient reader takes any declared encoding, a DOCTYPE, wrong namespaces and a file of any length.
    `or_table` also accepts a CSV file with a header. No crawler does, so it is only for a file that the user named.
    """

    def __init__(self, stream: BufferedReader, *, lenient: bool = False, or_table: bool = False) -> None:
        self._stream = stream
        self._lenient = lenient
        self._or_table = or_table
        self._xml = XmlReader(lenient)
        self.is_table = False
        self.size: int | None = None
        """The bytes before compression, once the end has been reached."""

    @property
    def root(self) -> str | None:
        """The name of the root element, once it has been read."""
        return self._xml.root

    def records(self) -> Iterator[Record]:
        """Give the entries and defects in the file's order. Raises `Unreadable` at a defect that ends the reading."""
        chunks = self.chunks()
        first = next(chunks, b"").removeprefix(BOM_UTF8)
        head = first.lstrip()[:HEAD_BYTES]
        is_xml = _ROOT.search(head) or head.startswith((b"<", *_UTF16))
        if not self._lenient:
            _refuse_other_content(first, head)
        elif not is_xml:
            raise Unreadable(DefectKind.UNKNOWN_FORMAT, "it is not XML")
        if is_xml:
            first, defects = _with_declaration_first(first)
            yield from defects
            yield from self._xml.records(chain([first], chunks))
            return
        table = find_url_table(first[: 2**16]) if self._or_table else None
        if table:
            self.is_table = True
            yield from read_table(chain([first], chunks), table)
        elif not head or _URL_LINE.search(head):
            yield from read_list(chain([first], chunks))
        else:
            raise Unreadable(DefectKind.UNKNOWN_FORMAT, "it is neither XML nor a list of URLs")

    def chunks(self) -> Iterator[bytes]:
        """Give the content, decompressed. Raises `Unreadable`."""
        content = decompressed(self._stream)
        size = 0
        try:
            while chunk := content.read(_LENIENT_CHUNK_BYTES if self._lenient else CHUNK_BYTES):
                size += len(chunk)
                if size > limits.READ_BYTES and not self._lenient:
                    raise Unreadable(DefectKind.OVERSIZED, f"reading stopped at {limits.READ_BYTES:,} bytes")
                yield chunk
        except DAMAGED:
            raise Unreadable(DefectKind.MALFORMED, "its gzip data is cut off or damaged") from None
        self.size = size


def as_stream(content: bytes) -> BufferedReader:
    return BufferedReader(BytesIO(content))


def guess_root(stream: BufferedReader) -> str | None:
    """Find a sitemap's or a feed's root element in the first few kilobytes, even where the XML is malformed."""
    root = _ROOT.search(head_of(stream))
    return root[1].decode() if root else None


def has_html_tag(content: bytes) -> bool:
    return bool(_HTML.search(content.lstrip()[:HEAD_BYTES]))


def _refuse_other_content(first: bytes, head: bytes) -> None:
    """Raise `Unreadable` for UTF-16, for gzip inside gzip, and for an HTML page."""
    if first.startswith(_UTF16):
        raise Unreadable(DefectKind.ENCODING, "UTF-16")
    if first.startswith(GZIP_MAGIC):
        raise Unreadable(DefectKind.UNKNOWN_FORMAT, "it is compressed twice")
    if _HTML.match(head) or (has_html_tag(head) and not _ROOT.search(head)):
        raise Unreadable(DefectKind.UNKNOWN_FORMAT, "it is an HTML page")


def _with_declaration_first(start: bytes) -> tuple[bytes, list[Defect]]:
    """Drop what stands before the XML declaration, which is a defect. Line breaks stay, so that lines count."""
    declaration = _DECLARATION.search(start)
    before = start[: declaration.start()] if declaration else b""
    if not (declaration and before) or _ROOT.search(before):
        return start, []
    what = "text" if before.strip() else "white space, such as a blank line,"
    breaks = before.count(b"\n")
    defect = Defect(DefectKind.MALFORMED, f"{what} stands before its XML declaration. Remove it", breaks + 1)
    return declaration[0] + b"\n" * breaks + start[declaration.end() :], [defect]
