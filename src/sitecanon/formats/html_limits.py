"""How much of a page can be parsed in bounded time and memory."""

import re
from collections import Counter
from typing import NamedTuple

MAX_BYTES = 2 * 2**20
"""How much of a page Googlebot reads, uncompressed."""
_MAX_DEPTH = 10_000
"""The deepest nesting that is parsed. Parsing takes time with the square of the depth."""
_MAX_COPIED_BYTES = 256 * 2**20
"""The memory for copies of unclosed formatting elements, which go into every later block (HTML Standard, 13.2.4.3)."""
_BYTES_PER_NODE = 200

TOO_LONG = "more than 2 MB of HTML"
_TOO_DEEP = f"elements nested over {_MAX_DEPTH:,} deep"
_TOO_MANY_COPIES = "so many unclosed formatting elements, such as <font>, that parsing it would exhaust memory"

_TAG = re.compile(rb"<(/?)([a-z][^\s/<>]*+)([^<>]*+)")
# Elements that are empty, or whose end tag may be left out.
_NEVER_NESTED = re.compile(
    rb"area|base|br|col|embed|hr|img|input|link|meta|source|track|wbr|p|li|d[dt]|t[dhr]|option|path|use|circle|rect"
)
_FORMATTING = b"b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u"
_FORMATTING_NAMES = frozenset([b"a", *_FORMATTING.split(b"|")])
# The start tag of a formatting element that is not closed within the next few tags.
_UNCLOSED_FORMATTING = re.compile(rb"<(%b)(?=[\s/>])([^<>]*+)(?!(?:[^<]*+<(?!\1[\s/>])){1,8}?/\1>)" % _FORMATTING)
_LONG_LINK = re.compile(rb"<a\s[^>]{500}")  # Three times as fast as [^<>], and matches all that it does.
_CELL_EDGES = frozenset((b"td", b"th", b"tr", b"table"))


class Readable(NamedTuple):
    content: bytes
    excess: str | None
    """What the page has too much of, if `content` is only its start."""


def readable_part(content: bytes) -> Readable:
    """Cut a page in UTF-8 off where it passes the limit of depth or of copies."""
    part = _cut_at_limit(content) if _may_pass_a_limit(content) else None
    return part or Readable(content, None)


def _may_pass_a_limit(content: bytes) -> bool:
    """Tell whether a page needs a scan, which takes several times as long as parsing. Most do not."""
    tags = content.count(b"<")
    if tags >= _MAX_DEPTH:
        return True
    if tags * len(content) * _BYTES_PER_NODE // 2 <= _MAX_COPIED_BYTES:  # An attribute takes at least two bytes.
        return False
    content = content.lower()
    if _LONG_LINK.search(content):
        return True
    # Only one link is open at a time, and the copies of a short one cost little.
    return (
        tags * sum(_copy_size(attributes) for _, attributes in _UNCLOSED_FORMATTING.findall(content))
        > _MAX_COPIED_BYTES
    )


def _cut_at_limit(content: bytes) -> Readable | None:
    """Cut a page at the first tag that passes the limit of depth or of copies. Give None if no tag does."""
    nesting = _Nesting()
    formatting = _OpenFormatting()
    copied = 0
    for tag in _TAG.finditer(content.lower()):
        closes, name, attributes = tag.groups()
        nesting.count_tag(name, bool(closes))
        formatting.count_tag(name, bool(closes), attributes)
        copied += formatting.size  # Any tag may end a block.
        if nesting.depth > _MAX_DEPTH:
            return Readable(content[: tag.start()], _TOO_DEEP)
        if copied > _MAX_COPIED_BYTES:
            return Readable(content[: tag.start()], _TOO_MANY_COPIES)
    return None


class _Nesting:
    def __init__(self) -> None:
        self.depth = 0
        self._opened = Counter[bytes]()

    def count_tag(self, name: bytes, closes: bool) -> None:
        """Update `depth` for one start or end tag. Stray end tags, and elements that never nest, do not count."""
        if closes:
            if self._opened[name]:
                self._opened[name] -= 1
                self.depth -= 1
        elif not _NEVER_NESTED.fullmatch(name):
            self._opened[name] += 1
            self.depth += 1


class _OpenFormatting:
    """The standard's list of active formatting elements, as far as its size goes."""

    def __init__(self) -> None:
        self.size = 0
        self._elements: list[tuple[bytes, bytes]] = []
        self._tables: list[int] = []
        """For each open table, how many elements were open at its start."""

    def count_tag(self, name: bytes, closes: bool, attributes: bytes) -> None:
        """Update the open formatting elements, and their `size` in bytes, for one start or end tag."""
        if name == b"table" and not closes:
            self._tables.append(len(self._elements))
        elif name in _CELL_EDGES and self._tables:
            self._truncate(self._tables[-1])
            if name == b"table":
                self._tables.pop()
        elif name in _FORMATTING_NAMES:
            if closes or name == b"a":  # A link ends the one before.
                self._close(name)
            if not closes and self._elements.count((name, attributes)) < 3:  # Only three alike are copied.
                self._elements.append((name, attributes))
                self.size += _copy_size(attributes)

    def _truncate(self, count: int) -> None:
        while len(self._elements) > count:
            _, attributes = self._elements.pop()
            self.size -= _copy_size(attributes)

    def _close(self, name: bytes) -> None:
        for position in reversed(range(len(self._elements))):
            if self._elements[position][0] == name:
                _, attributes = self._elements.pop(position)
                self.size -= _copy_size(attributes)
                return


def _copy_size(attributes: bytes) -> int:
    """Estimate the memory for one copy of an element."""
    return len(attributes) + _BYTES_PER_NODE * (1 + len(attributes.split()))
