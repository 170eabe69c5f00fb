"""Read the XML formats as a stream: urlset, index, RSS and Atom.

Expat is used because it gives exact lines in a file of any length, and the byte at which an entry ended, which is what
makes it safe to take a run of entries past it.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple
from xml.parsers import expat

from sitecanon.formats.sitemap import limits
from sitecanon.formats.sitemap.fields import entry_of
from sitecanon.formats.sitemap.namespaces import EXTENSIONS, NAMESPACE, extension_of
from sitecanon.formats.sitemap.records import Defect, DefectKind, Element, Record, RegularRun, Unreadable


class _Format(NamedTuple):
    entry_name: str
    entry_depth: int
    namespaces: tuple[str, ...]
    """Those that its root may have. RSS is not judged by one."""


_FORMATS = {
    "urlset": _Format("url", 2, (NAMESPACE,)),
    "sitemapindex": _Format("sitemap", 2, (NAMESPACE,)),
    "rss": _Format("item", 3, ()),
    "feed": _Format("entry", 2, ("http://www.w3.org/2005/Atom", "http://purl.org/atom/ns#")),
}
_PARSED_AT_ONCE = 2**20
_END = b"</url>"
_CUT_OFF = "it ends too soon, so it was probably cut off. Replace a file only when it is complete"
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


class XmlReader:
    """Reads one document. `SitemapReader` says what `lenient` means."""

    def __init__(self, lenient: bool) -> None:
        self.root: str | None = None
        self._lenient = lenient
        self._parser = self._new_parser()
        self._format = _Format("", 0, ())
        self._root_namespace = ""
        self._root_prefixes: dict[str | None, str] = {}
        self._names: dict[str, str] = {}
        self._misnamed_extensions: set[str] = set()
        self._depth = 0
        self._open: list[Element] = []
        """The entry that is being read, and its elements that have not yet closed."""
        self._entry_line = 0
        self._entry_elements = 0
        self._bytes_fed = 0
        self._last_entry_end = 0
        self._pending: list[Record] = []

    def records(self, chunks: Iterable[bytes]) -> Iterator[Record]:
        """Parse the document, and give its entries, regular runs and defects. Raises `Unreadable`."""
        is_between_entries = False
        for block in filter(None, _blocks(chunks)):
            run = self._regular_run(block) if is_between_entries else None
            if run:
                yield run
                yield from self._feed(b"\n" * len(run.line_breaks))  # The parser goes on counting lines.
                self._last_entry_end = self._bytes_fed
                continue
            for start in range(0, len(block), _PARSED_AT_ONCE):
                yield from self._feed(block[start : start + _PARSED_AT_ONCE])
            self._refuse_endless_entry()
            # Where the parser took the last bytes for an entry's end, they were no part of a comment or CDATA.
            is_between_entries = block.endswith(_END) and self._last_entry_end == self._bytes_fed
        yield from self._feed(b"", is_final=True)

    def _new_parser(self) -> expat.XMLParserType:
        parser = expat.ParserCreate(None if self._lenient else "utf-8", namespace_separator=" ")
        parser.buffer_text = True
        parser.XmlDeclHandler = self._on_declaration
        parser.StartDoctypeDeclHandler = self._on_doctype
        parser.StartNamespaceDeclHandler = self._on_namespace
        parser.StartElementHandler = self._on_start
        parser.EndElementHandler = self._on_end
        parser.CharacterDataHandler = self._on_text
        return parser

    def _regular_run(self, block: bytes) -> RegularRun | None:
        """Take a block for a regular run, if this document may have such runs and the block is one."""
        has_bare_names = self._root_prefixes.get(None, "") == self._root_namespace
        if self._lenient or self.root != "urlset" or not has_bare_names:
            return None
        from sitecanon.formats.sitemap import regular  # It needs Arrow, which a lenient reader does without.

        links_allowed = self._root_prefixes.get("xhtml") == EXTENSIONS["xhtml"]
        return regular.regular_run(block, self._parser.CurrentLineNumber, links_allowed)

    def _feed(self, data: bytes, is_final: bool = False) -> Iterator[Record]:
        """Parse `data`, and give the records that it completes, even where it ends in a fault."""
        self._bytes_fed += len(data)
        try:
            self._parser.Parse(data, is_final)
        except expat.ExpatError as error:
            reason = expat.ErrorString(error.code)
            detail = _CUT_OFF if is_final else _PLAINLY.get(reason, reason)
            raise Unreadable(DefectKind.MALFORMED, detail, error.lineno) from None
        except (LookupError, ValueError) as error:  # Expat cannot decode the declared encoding.
            raise Unreadable(DefectKind.ENCODING, str(error), 1) from None
        finally:
            records = self._pending
            self._pending = []
            yield from records

    def _refuse_endless_entry(self) -> None:
        """Bound what Expat holds in memory and scans again with every block, such as an unfinished comment."""
        size = self._bytes_fed - self._last_entry_end
        if self._lenient and size > limits.INPUT_ENTRY_MIB * 2**20:
            detail = f"it goes on for over {limits.INPUT_ENTRY_MIB} MiB without a whole entry"
            raise Unreadable(DefectKind.OVERSIZED, detail)
        if size > limits.MAX_BYTES:
            raise Unreadable(DefectKind.OVERSIZED, f"reading stopped after {limits.MAX_BYTES:,} bytes without an entry")

    def _note(self, kind: DefectKind, detail: str) -> None:
        self._pending.append(Defect(kind, detail, self._parser.CurrentLineNumber))

    def _stop_unless_lenient(self, kind: DefectKind, detail: str) -> None:
        if not self._lenient:
            raise Unreadable(kind, detail, self._parser.CurrentLineNumber)

    def _on_declaration(self, version: str, encoding: str | None, standalone: int) -> None:
        if encoding and encoding.lower() not in ("utf-8", "utf8", "us-ascii"):
            self._pending.append(Defect(DefectKind.ENCODING, encoding, 1))

    def _on_doctype(self, *_: object) -> None:
        detail = "it has a DOCTYPE, and no DTD or entity is ever loaded. Remove it"
        self._stop_unless_lenient(DefectKind.MALFORMED, detail)

    def _on_namespace(self, prefix: str | None, namespace: str | None) -> None:
        """Note a misspelled extension namespace, once for each extension."""
        namespace = namespace or ""
        if self._depth == 0:
            self._root_prefixes[prefix] = namespace  # They are checked once the root has told the format.
            return
        meant = extension_of(namespace)
        if not meant and prefix in EXTENSIONS and self.root == "urlset":  # A feed may use them for other things.
            meant = prefix
        if meant and namespace != EXTENSIONS[meant] and meant not in self._misnamed_extensions:
            self._misnamed_extensions.add(meant)
            self._note_namespace(namespace, EXTENSIONS[meant])

    def _note_namespace(self, found: str, expected: str) -> None:
        shown = f'"{found}"' if found else "none"
        self._note(DefectKind.NAMESPACE, f'found {shown}, expected "{expected}"')

    def _on_root(self, qualified: str) -> None:
        """Choose the format by the root element, and check the namespaces that it declares."""
        self._root_namespace, _, self.root = qualified.rpartition(" ")
        if self.root not in _FORMATS:
            detail = f"its root element is <{self.root}>"
            raise Unreadable(DefectKind.UNKNOWN_FORMAT, detail, self._parser.CurrentLineNumber)
        self._format = _FORMATS[self.root]
        if self._format.namespaces and self._root_namespace not in self._format.namespaces:
            self._note_namespace(self._root_namespace, self._format.namespaces[0])
        for prefix, namespace in self._root_prefixes.items():
            self._on_namespace(prefix, namespace)

    def _short_name(self, qualified: str) -> str:
        """Turn Expat's name for an element into an `Element.name`, and remember it."""
        namespace, _, name = qualified.rpartition(" ")
        if namespace != self._root_namespace:
            prefix = extension_of(namespace) or ("" if self._lenient else "other")
            name = f"{prefix}:{name}" if prefix else name
        self._names[qualified] = name
        if len(self._names) > limits.ENTRY_ELEMENTS:
            self._stop_unless_lenient(DefectKind.OVERSIZED, f"it has over {limits.ENTRY_ELEMENTS:,} kinds of element")
        return name

    def _on_start(self, qualified: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth == 1:
            self._on_root(qualified)
            return
        if self._depth > limits.ELEMENT_DEPTH:
            self._stop_unless_lenient(
                DefectKind.MALFORMED, f"elements are nested more than {limits.ELEMENT_DEPTH} deep"
            )
        element = Element(self._names.get(qualified) or self._short_name(qualified), attributes, [], [])
        if self._open:
            self._start_field(element)
        else:
            self._start_if_entry(element)

    def _start_field(self, element: Element) -> None:
        self._open[-1].children.append(element)
        self._open.append(element)
        self._entry_elements += 1
        if self._entry_elements > limits.ENTRY_ELEMENTS:
            self._stop_unless_lenient(DefectKind.OVERSIZED, f"one entry has over {limits.ENTRY_ELEMENTS:,} elements")

    def _start_if_entry(self, element: Element) -> None:
        """Open an entry if `element` is one. Note a defect where another element stands in an entry's place."""
        entry_name, entry_depth, _ = self._format
        if element.name == entry_name and (self._depth == entry_depth or self._lenient):
            self._open.append(element)
            self._entry_line = self._parser.CurrentLineNumber
            self._entry_elements = 0
        elif self._depth == 2 and entry_name in ("url", "sitemap") and ":" not in element.name:
            self._note(DefectKind.FIELD, f"the name <{element.name}> in place of <{entry_name}>, and was not read")

    def _on_text(self, text: str) -> None:
        if self._open:
            self._open[-1].pieces.append(text)

    def _on_end(self, qualified: str) -> None:
        self._depth -= 1
        if not self._open:
            return
        element = self._open.pop()
        if not self._open:
            self._last_entry_end = self._parser.CurrentByteIndex + len(_END)
            self._pending.append(entry_of(element, self._entry_line))


def _blocks(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Cut the same bytes anew: after the first entry, and then after the last whole entry of each chunk."""
    rest = b""
    for number, chunk in enumerate(chunks):
        if number == 0 and _END in chunk:
            head, end, chunk = chunk.partition(_END)
            yield head + end
        cut = chunk.rfind(_END) + len(_END) if _END in chunk else len(chunk)
        yield b"".join((rest, memoryview(chunk)[:cut]))
        rest = chunk[cut:]
    yield rest
