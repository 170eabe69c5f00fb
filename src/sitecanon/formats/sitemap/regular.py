"""The fast path: a run of regular `url` entries, read as columns without an XML parser.

The grammar is a strict subset of XML, so a block that matches it is well formed, and each `<` in it starts a tag and
each `"` bounds an attribute. Any other block is left to the parser, and a property test holds the two equal.
"""

from itertools import permutations

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from sitecanon.formats.sitemap.fields import CHANGEFREQ, PRIORITY
from sitecanon.formats.sitemap.link_sets import LinkSets
from sitecanon.formats.sitemap.records import RegularRun

ENTRIES = pa.schema(
    {"line": pa.int32(), "loc": pa.string(), "link_set": pa.int64()}
    | dict.fromkeys(("lastmod", "changefreq", "priority", "media"), pa.string())
)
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


_WITH_LINKS = _grammar(f"{_HINT}|{_LINK}")
_WITHOUT_LINKS = _grammar(_HINT)


def regular_run(block: bytes, first_line: int, links_allowed: bool) -> RegularRun | None:
    """Take a block of XML for a regular run, if it matches the grammar. Links need their prefix to be declared."""
    whole = _spans(pa.py_buffer(block), np.array([0, len(block)]))
    if not pc.match_substring_regex(whole, _WITH_LINKS if links_allowed else _WITHOUT_LINKS)[0].as_py():
        return None
    return RegularRun(block, first_line, np.flatnonzero(np.frombuffer(block, np.uint8) == ord("\n")))


def read_regular(run: RegularRun, link_sets: LinkSets) -> tuple[pa.Table, pa.Table]:
    """Read a run's entries as ENTRIES, and the links of the sets that `link_sets` has not seen as LINKS."""
    data = np.frombuffer(run.xml, np.uint8)
    tags = np.flatnonzero(data == ord("<"))
    first_letters = data[tags + 1]
    second_letters = data[tags + 2]
    entry_tags = np.flatnonzero(first_letters == ord("u"))
    count = len(entry_tags)

    def field(name: str) -> pa.Array:
        """Read an element that its first two letters tell from all others."""
        own = np.flatnonzero((first_letters == ord(name[0])) & (second_letters == ord(name[1])))
        if not len(own):
            return pa.nulls(count, pa.string())
        texts = _texts(data, tags[own] + len(f"<{name}>"), tags[own + 1])
        return _spread(texts, np.searchsorted(entry_tags, own) - 1, count)

    link_tags = np.flatnonzero(first_letters == ord("x"))
    bounds = np.searchsorted(link_tags, np.append(entry_tags, len(tags)))
    link_counts = np.diff(bounds)
    linked = np.flatnonzero(link_counts)
    starts = tags[link_tags[bounds[linked]]].tolist()
    ends = tags[link_tags[bounds[linked + 1] - 1] + 1].tolist()
    spans = [run.xml[start:end] for start, end in zip(starts, ends, strict=True)]
    names, new = link_sets.name(spans, lambda span: map(bytes.rstrip, span.split(b"<")))

    columns = {
        "line": run.first_line + np.searchsorted(run.line_breaks, tags[entry_tags]),
        "loc": _texts(data, tags[entry_tags + 1] + len("<loc>"), tags[entry_tags + 2]),
        "link_set": _spread(pa.array(names, pa.int64()), linked, count),
        **{name: field(name) for name in ("lastmod", "changefreq", "priority")},
        "media": pa.nulls(count, pa.string()),
    }
    set_of_each_link = np.repeat(np.array(names, np.int64)[new], link_counts[linked][new])
    new_links = _links(b"".join([spans[position] for position in new]), set_of_each_link)
    return pa.table(columns, schema=ENTRIES), new_links


def _links(text: bytes, link_sets: npt.NDArray[np.int64]) -> pa.Table:
    """Read the codes and URLs from a run of `xhtml:link` elements. `link_sets` has each link's set."""
    data = np.frombuffer(text, np.uint8)
    quotes = np.flatnonzero(data == ord('"'))
    opening = quotes[::2]
    closing = quotes[1::2]

    def attribute(name: str) -> pa.Array:
        """Read an attribute that its last letter tells from the other two."""
        own = data[opening - 2] == ord(name[-1])
        return _texts(data, opening[own] + 1, closing[own])

    return pa.table([link_sets, attribute("hreflang"), attribute("href")], schema=LINKS)


def _spans(buffer: pa.Buffer, offsets: _Positions) -> pa.Array:
    return pa.Array.from_buffers(pa.binary(), len(offsets) - 1, [None, pa.py_buffer(offsets.astype(np.int32)), buffer])


def _texts(data: npt.NDArray[np.uint8], starts: _Positions, ends: _Positions) -> pa.Array:
    """Read the text of each span, unescaped. The spans are every second value of an array laid over the block."""
    offsets = np.append(np.column_stack([starts, ends]), len(data))
    texts = _spans(pa.py_buffer(data), offsets).take(np.arange(0, 2 * len(starts), 2)).view(pa.string())
    if len(texts) and b"&" in texts.buffers()[2].to_pybytes():
        return pc.replace_substring(pc.replace_substring(texts, "&apos;", "'"), "&amp;", "&")
    return texts


def _spread(column: pa.Array, rows: _Positions, length: int) -> pa.Array:
    """Make a column of `length` with the values of `column` at `rows`, and null elsewhere."""
    source = np.full(length, -1)
    source[rows] = np.arange(len(rows))
    return column.take(pa.array(source, mask=source < 0))
