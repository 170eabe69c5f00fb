"""The fast path: a run of regular `url` entries, read as columns without an XML parser.

The grammar is a strict subset of XML, so a block that matches it is well formed, and each `<` in it starts a tag and
each `"` bounds an attribute. Any other block is left to the parser, and a property test holds the two equal.
"""

from itertools import permutations

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from sitecanon.audit.reading.fields import CHANGEFREQ, PRIORITY
from sitecanon.audit.reading.link_sets import LinkSets

ENTRIES = pa.schema({"line": pa.int32(), "loc": pa.string(), "lastmod": pa.string(), "link_set": pa.int64()})
LINKS = pa.schema({"link_set": pa.int64(), "code": pa.string(), "href": pa.string()})

_Positions = npt.NDArray[np.intp]

_SPACE = r"(?:[ \t\n]|\r\n)"
_TEXT = r"(?:[!#$%'-;=?-~]|&amp;|&apos;)+"  # Printable ASCII but for the space and " & < >.
_ATTRIBUTES = "|".join(
    f"{_SPACE}+".join(order) for order in permutations(('rel="alternate"', f'hreflang="{_TEXT}"', f'href="{_TEXT}"'))
)
_LINK = f"<xhtml:link{_SPACE}+(?:{_ATTRIBUTES}){_SPACE}*/>"
_HINT = f"<changefreq>(?:{CHANGEFREQ})</changefreq>|<priority>(?:{PRIORITY})</priority>"


def _grammar(others: str) -> str:
    rest = f"(?:{_SPACE}|{others})*"
    return f"^(?:{_SPACE}*<url>{_SPACE}*<loc>{_TEXT}</loc>{rest}(?:<lastmod>{_TEXT}</lastmod>{rest})?</url>)+$"


_WITH_LINKS, _WITHOUT_LINKS = _grammar(f"{_HINT}|{_LINK}"), _grammar(_HINT)


def is_regular(block: bytes, links_allowed: bool) -> bool:
    whole = _spans(pa.py_buffer(block), np.array([0, len(block)]))
    return bool(pc.match_substring_regex(whole, _WITH_LINKS if links_allowed else _WITHOUT_LINKS)[0].as_py())


def read_regular(block: bytes, first_line: int, known: LinkSets) -> tuple[pa.Table, pa.Table, int]:
    """A regular block's entries, the links of those sets that are new, and its number of line breaks."""
    data = np.frombuffer(block, np.uint8)
    tags, breaks = np.flatnonzero(data == ord("<")), np.flatnonzero(data == ord("\n"))
    first, second = data[tags + 1], data[tags + 2]
    urls = np.flatnonzero(first == ord("u"))
    locs = _texts(data, tags[urls + 1] + len("<loc>"), tags[urls + 2])

    dates = np.flatnonzero((first == ord("l")) & (second == ord("a")))
    lastmods = _texts(data, tags[dates] + len("<lastmod>"), tags[dates + 1])

    links = np.flatnonzero(first == ord("x"))
    bounds = np.searchsorted(links, np.append(urls, len(tags)))
    linked = np.flatnonzero(np.diff(bounds))
    starts, ends = tags[links[bounds[linked]]], tags[links[bounds[linked + 1] - 1] + 1]
    spans = [block[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
    link_sets, new = known.name(spans, lambda span: map(bytes.rstrip, span.split(b"<")))

    columns = [
        first_line + np.searchsorted(breaks, tags[urls]),
        locs,
        _spread(lastmods, np.searchsorted(urls, dates) - 1, len(urls)),
        _spread(pa.array(link_sets, pa.int64()), linked, len(urls)),
    ]
    set_of_each_link = np.repeat(np.array(link_sets, np.int64)[new], np.diff(bounds)[linked][new])
    new_links = _links(b"".join([spans[n] for n in new]), set_of_each_link)
    return pa.table(columns, schema=ENTRIES), new_links, len(breaks)


def _links(text: bytes, link_sets: npt.NDArray[np.int64]) -> pa.Table:
    data = np.frombuffer(text, np.uint8)
    quotes = np.flatnonzero(data == ord('"'))
    opening, closing = quotes[::2], quotes[1::2]
    last_letter = data[opening - 2]  # Of rel, hreflang or href.
    code, href = (_texts(data, opening[last_letter == end] + 1, closing[last_letter == end]) for end in b"gf")
    return pa.table([link_sets, code, href], schema=LINKS)


def _spans(buffer: pa.Buffer, offsets: _Positions) -> pa.Array:
    return pa.Array.from_buffers(pa.binary(), len(offsets) - 1, [None, pa.py_buffer(offsets.astype(np.int32)), buffer])


def _texts(data: npt.NDArray[np.uint8], starts: _Positions, ends: _Positions) -> pa.Array:
    """The unescaped text of each span: every second value of an array that is laid over the block itself."""
    offsets = np.append(np.column_stack([starts, ends]), len(data))
    texts = _spans(pa.py_buffer(data), offsets).take(np.arange(0, 2 * len(starts), 2)).view(pa.string())
    if len(texts) and b"&" in texts.buffers()[2].to_pybytes():
        return pc.replace_substring(pc.replace_substring(texts, "&apos;", "'"), "&amp;", "&")
    return texts


def _spread(column: pa.Array, rows: _Positions, length: int) -> pa.Array:
    """`column`'s values at `rows`, and null elsewhere."""
    source = np.full(length, -1)
    source[rows] = np.arange(len(rows))
    return column.take(pa.array(source, mask=source < 0))
