"""The XML of sitemaps and of their index. It is well formed by construction.

A path is percent-encoded ASCII, so `&` and `'` are the only characters in it that need escaping.
"""

from collections.abc import Iterable
from itertools import groupby
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sitecanon.manifest import Shard
from sitecanon.rules.model import Rules

Text: TypeAlias = str | pa.Scalar | pa.Array

FOOTER = b"</urlset>\n"

_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
_NAMESPACE = 'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"'
_GOOGLE = "http://www.google.com/schemas/sitemap"


def header(rules: Rules) -> bytes:
    routes = [route.rule for route in rules.routes.values()]
    namespaces = {
        'xmlns:xhtml="http://www.w3.org/1999/xhtml"': len(rules.locales) > 1 and "sitemap" in rules.languages.hreflang,
        f'xmlns:image="{_GOOGLE}-image/1.1"': any(route.images for route in routes),
        f'xmlns:video="{_GOOGLE}-video/1.1"': any(route.video for route in routes),
        f'xmlns:news="{_GOOGLE}-news/0.9"': any(route.news for route in routes),
    }
    declared = " ".join([_NAMESPACE, *(namespace for namespace, used in namespaces.items() if used)])
    return f"{_DECLARATION}<urlset {declared}>\n".encode()


def pack_link(code: Text, path: Text) -> pa.Array:
    """A link as a short text, which `entries` expands. It is null where the path is."""
    return pc.binary_join_element_wise(code, "\t", path, "\n", "")


def joined(*parts: Text | None) -> pa.Array:
    """The parts of each row, end to end, leaving out those that are null."""
    texts = [part for part in parts if isinstance(part, str) or (part is not None and not _is_null(part))]
    # Arrow's cost is mostly by the part, so constants that stand together become one.
    runs = [list(run) for _, run in groupby(texts, key=lambda part: isinstance(part, str))]
    merged = [part for run in runs for part in (["".join(run)] if isinstance(run[0], str) else run)]
    return pc.binary_join_element_wise(*merged, "", null_handling="replace") if merged else parts[0]


def entries(origin: str, path: pa.Array, lastmod: pa.Array, extensions: pa.Array, links: pa.Array | None) -> pa.Array:
    """The `url` elements."""
    start, end = '<xhtml:link rel="alternate" hreflang="', '"/>'
    if links is not None:
        links = pc.replace_substring(pc.ascii_rtrim(_escaped(links), "\n"), "\t", f'" href="{origin}')
        links = pc.replace_substring(links, "\n", end + start)
    return joined(
        *(f"<url><loc>{origin}", _escaped(path), "</loc>"),
        *_around("<lastmod>", lastmod, "</lastmod>"),
        extensions,
        *(() if links is None else _around(start, links, end)),
        "</url>\n",
    )


def index(origin: str, shards: Iterable[Shard]) -> str:
    entries = (f"<sitemap><loc>{origin}{s.path}</loc><lastmod>{s.changed}</lastmod></sitemap>\n" for s in shards)
    return f"{_DECLARATION}<sitemapindex {_NAMESPACE}>\n{''.join(entries)}</sitemapindex>\n"


def _around(before: str, text: pa.Array, after: str) -> list[Text]:
    """Parts that put tags around each text, and around no null."""
    return [pc.binary_join_element_wise(before, text, after, "")] if text.null_count else [before, text, after]


def _is_null(part: pa.Array | pa.Scalar) -> bool:
    return bool(not part.is_valid if isinstance(part, pa.Scalar) else part.null_count == len(part))


def _escaped(text: pa.Array) -> pa.Array:
    for character, entity in (("&", "&amp;"), ("'", "&apos;")):
        if (np.frombuffer(text.buffers()[2] or b"", np.uint8) == ord(character)).any():
            text = pc.replace_substring(text, character, entity)
    return text
