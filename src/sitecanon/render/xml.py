"""The XML of sitemaps and of their index. It is well formed by construction.

A URL is percent-encoded ASCII, so `&` and `'` are the only characters in it that need escaping.
"""

from collections.abc import Collection, Iterable, Sequence
from html import escape
from itertools import groupby
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sitecanon.formats.sitemap.namespaces import EXTENSIONS, NAMESPACE
from sitecanon.manifest import Shard

Text: TypeAlias = str | pa.Array

FOOTER = b"</urlset>\n"

_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
_NAMESPACE = f'xmlns="{NAMESPACE}"'


def header(namespaces: Collection[str]) -> bytes:
    declared = "".join(f' xmlns:{prefix}="{name}"' for prefix, name in EXTENSIONS.items() if prefix in namespaces)
    return f"{_DECLARATION}<urlset {_NAMESPACE}{declared}>\n".encode()


def links(links: pa.RecordBatch, origins: Sequence[str]) -> pa.Array:
    """Render an `xhtml:link` for each `code`, `host` and `path`."""
    origin = origin_of(links, origins)
    path = _escape_urls(links["path"])
    return joined('<xhtml:link rel="alternate" hreflang="', links["code"], '" href="', origin, path, '"/>')


def entries(pages: pa.RecordBatch, origins: Sequence[str]) -> pa.Array:
    """Render the `url` element of each page."""
    loc = ["<url><loc>", origin_of(pages, origins), _escape_urls(pages["path"]), "</loc>"]
    lastmod = _around("<lastmod>", pages["lastmod"], "</lastmod>")
    return joined(*loc, *lastmod, pages["extensions"], pages["links"], "</url>\n")


def index(shards: Iterable[Shard], included: Iterable[str]) -> str:
    """Render a sitemap index that names the shards, and then the `included` URLs."""
    entries = [f"{_loc(shard.origin + shard.path)}<lastmod>{shard.changed}</lastmod>" for shard in shards]
    entries += map(_loc, included)
    lines = [f"<sitemap>{entry}</sitemap>\n" for entry in entries]
    return f"{_DECLARATION}<sitemapindex {_NAMESPACE}>\n{''.join(lines)}</sitemapindex>\n"


def _loc(url: str) -> str:
    return f"<loc>{escape(url, quote=False)}</loc>"


def origin_of(pages: pa.RecordBatch, origins: Sequence[str]) -> Text:
    return origins[0] if len(origins) == 1 else pa.array(origins).take(pages["host"])


def joined(*parts: Text) -> pa.Array:
    """Join the parts of each row end to end, leaving out those that are null."""
    texts = [part for part in parts if isinstance(part, str) or part.null_count < len(part) or not len(part)]
    # Arrow's cost is mostly by the part, so constants that stand together become one.
    merged: list[Text] = []
    for is_constant, run in groupby(texts, key=lambda part: isinstance(part, str)):
        if is_constant:
            merged.append("".join(run))
        else:
            merged.extend(run)
    return pc.binary_join_element_wise(*merged, "", null_handling="replace")


def _around(before: str, text: pa.Array, after: str) -> list[Text]:
    """Give the parts that put tags around each text, and around no null."""
    return [pc.binary_join_element_wise(before, text, after, "")] if text.null_count else [before, text, after]


def _escape_urls(text: pa.Array) -> pa.Array:
    for character, entity in (("&", "&amp;"), ("'", "&apos;")):
        text_bytes = np.frombuffer(text.buffers()[2] or b"", np.uint8)
        if (text_bytes == ord(character)).any():
            text = pc.replace_substring(text, character, entity)
    return text
