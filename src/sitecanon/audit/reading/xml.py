"""Read the XML formats as a stream: urlset, index, RSS and Atom.

Expat is used because it gives exact lines in a file of any length, and the byte at which an entry ended, which is what
makes it safe to take a run of entries past it.
"""

from collections.abc import Iterable, Iterator
from xml.parsers import expat

from sitecanon.audit import limits
from sitecanon.audit.reading.entries import EntryChecker
from sitecanon.audit.reading.fields import Element
from sitecanon.formats.sitemap.local import EXTENSIONS, NAMESPACE, extension_of

# For each root: its entries' name and depth, and the namespaces that it may have.
_FORMATS = {
    "urlset": ("url", 2, (NAMESPACE,)),
    "sitemapindex": ("sitemap", 2, (NAMESPACE,)),
    "rss": ("item", 3, ("",)),
    "feed": ("entry", 2, ("http://www.w3.org/2005/Atom", "http://purl.org/atom/ns#")),
}
_END = b"</url>"
# The faults that generators really make, where Expat's own words do not lead to the cause.
_PLAINLY = {
    expat.errors.XML_ERROR_MISPLACED_XML_PI: "an XML declaration stands inside it",
    expat.errors.XML_ERROR_INVALID_TOKEN: (
        "it has a bare & or <, a control character, or a byte that is not UTF-8. Write & as &amp;"
    ),
    expat.errors.XML_ERROR_UNDEFINED_ENTITY: "it has a bare &, or an HTML entity such as &nbsp;. Write & as &amp;",
    expat.errors.XML_ERROR_UNBOUND_PREFIX: "a prefix such as xhtml: or image: has no xmlns declaration",
    expat.errors.XML_ERROR_JUNK_AFTER_DOC_ELEMENT: "something follows the closing tag of its root",
}


class Unreadable(Exception):
    """Reading ends here, with this finding."""

    def __init__(self, code: str, detail: str, line: int | None = None) -> None:
        super().__init__(detail)
        self.code, self.detail, self.line = code, detail, line


def read_xml(chunks: Iterable[bytes], entries: EntryChecker) -> None:
    reader = _Reader(entries)
    for block in _blocks(chunks):
        reader.read(block)
    reader.close()


def _blocks(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """The same bytes, cut after the first entry and then after the last whole entry of each chunk."""
    rest = b""
    for number, chunk in enumerate(chunks):
        if number == 0 and _END in chunk:
            head, end, chunk = chunk.partition(_END)
            yield head + end
        cut = chunk.rfind(_END) + len(_END) if _END in chunk else len(chunk)
        yield b"".join((rest, memoryview(chunk)[:cut]))
        rest = chunk[cut:]
    yield rest


class _Reader:
    def __init__(self, entries: EntryChecker) -> None:
        self._entries = entries
        self._parser = parser = expat.ParserCreate("utf-8", namespace_separator=" ")
        parser.buffer_text = True
        parser.XmlDeclHandler = self._declaration
        parser.StartDoctypeDeclHandler = self._doctype
        parser.StartNamespaceDeclHandler = self._namespace
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._text
        self._root_prefixes: dict[str | None, str] = {}
        self._root_namespace = self._entry_name = ""
        self._names: dict[str, str] = {}
        self._misnamed: set[str] = set()
        self._depth = self._entry_depth = self._entry_line = self._entry_size = 0
        self._open: list[Element] = []
        self._fed = self._last_entry_end = 0
        self._between_entries = False

    def read(self, block: bytes) -> None:
        if not block:
            return
        links_allowed = self._root_prefixes.get("xhtml") == EXTENSIONS["xhtml"]
        line = self._parser.CurrentLineNumber
        if self._between_entries and (breaks := self._entries.add_regular(block, line, links_allowed)) is not None:
            self._feed(b"\n" * breaks)  # The parser goes on counting lines.
            self._last_entry_end = self._fed
            return
        self._feed(block)
        # Where the parser took the last bytes for an entry's end, they were no part of a comment or CDATA.
        closed = block.endswith(_END) and self._last_entry_end == self._fed
        unprefixed = self._entry_name == "url" and self._root_prefixes.get(None, "") == self._root_namespace
        self._between_entries = closed and unprefixed
        # Expat holds an unfinished comment or tag in memory, and may scan it again with every block.
        if self._fed - self._last_entry_end > limits.MAX_BYTES:
            raise Unreadable("file-too-large", f"reading stopped after {limits.MAX_BYTES:,} bytes without an entry")

    def close(self) -> None:
        try:
            self._parser.Parse(b"", True)
        except expat.ExpatError as error:
            detail = "it ends too soon, so it was probably cut off. Replace a file only when it is complete"
            raise Unreadable("xml-malformed", detail, error.lineno) from None

    def _feed(self, data: bytes) -> None:
        self._fed += len(data)
        try:
            self._parser.Parse(data, False)
        except expat.ExpatError as error:
            reason = expat.ErrorString(error.code)
            raise Unreadable("xml-malformed", _PLAINLY.get(reason, reason), error.lineno) from None

    def _stop(self, code: str, detail: str) -> Unreadable:
        return Unreadable(code, detail, self._parser.CurrentLineNumber)

    def _declaration(self, version: str, encoding: str | None, standalone: int) -> None:
        if encoding and encoding.lower() not in ("utf-8", "utf8", "us-ascii"):
            self._entries.report("wrong-encoding", 1, detail=encoding)

    def _doctype(self, *_: object) -> None:
        raise self._stop("xml-malformed", "it has a DOCTYPE, and no DTD or entity is ever loaded. Remove it")

    def _namespace(self, prefix: str | None, namespace: str | None) -> None:
        namespace = namespace or ""
        if self._depth == 0:
            self._root_prefixes[prefix] = namespace  # They are checked once the root has told the format.
            return
        # A feed may well use these prefixes for other things.
        meant = extension_of(namespace) or (prefix if prefix in EXTENSIONS and self._entry_name == "url" else None)
        if meant and namespace != EXTENSIONS[meant] and meant not in self._misnamed:
            self._misnamed.add(meant)
            self._wrong_namespace(namespace, EXTENSIONS[meant])

    def _wrong_namespace(self, found: str, right: str) -> None:
        detail = f'found "{found}", expected "{right}"' if found else f'found none, expected "{right}"'
        self._entries.report("wrong-namespace", self._parser.CurrentLineNumber, detail=detail)

    def _root(self, qualified: str) -> None:
        self._root_namespace, _, name = qualified.rpartition(" ")
        if name not in _FORMATS:
            raise self._stop("not-a-sitemap", f"its root element is <{name}>")
        self._entry_name, self._entry_depth, namespaces = _FORMATS[name]
        self._entries.is_index = name == "sitemapindex"
        if name != "rss" and self._root_namespace not in namespaces:
            self._wrong_namespace(self._root_namespace, namespaces[0])
        for prefix, namespace in self._root_prefixes.items():
            self._namespace(prefix, namespace)

    def _name(self, qualified: str) -> str:
        namespace, _, name = qualified.rpartition(" ")
        if namespace != self._root_namespace:
            name = f"{extension_of(namespace) or 'other'}:{name}"
        self._names[qualified] = name
        if len(self._names) > limits.ENTRY_ELEMENTS:
            raise self._stop("file-too-large", f"it has over {limits.ENTRY_ELEMENTS:,} kinds of element")
        return name

    def _start(self, qualified: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth == 1:
            self._root(qualified)
            return
        if self._depth > limits.ELEMENT_DEPTH:
            raise self._stop("xml-malformed", f"elements are nested more than {limits.ELEMENT_DEPTH} deep")
        element = Element(self._names.get(qualified) or self._name(qualified), attributes, [], [])
        if self._open:
            self._open[-1].children.append(element)
            self._open.append(element)
            self._entry_size += 1
            if self._entry_size > limits.ENTRY_ELEMENTS:
                raise self._stop("file-too-large", f"one entry has over {limits.ENTRY_ELEMENTS:,} elements")
        elif self._depth == self._entry_depth and element.name == self._entry_name:
            self._open.append(element)
            self._entry_line, self._entry_size = self._parser.CurrentLineNumber, 0
        elif self._depth == 2 and self._entry_name in ("url", "sitemap") and ":" not in element.name:
            detail = f"the name <{element.name}> in place of <{self._entry_name}>, and was not read"
            self._entries.report("field-invalid", self._parser.CurrentLineNumber, detail=detail)

    def _text(self, text: str) -> None:
        if self._open:
            self._open[-1].pieces.append(text)

    def _end(self, qualified: str) -> None:
        self._depth -= 1
        if self._open:
            element = self._open.pop()
            if not self._open:
                self._last_entry_end = self._parser.CurrentByteIndex + len(_END)
                self._entries.add_element(self._entry_line, element)
