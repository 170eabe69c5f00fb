"""The namespaces of a sitemap, and reading a local one for its content. Judging one is `check`'s job."""

import gzip
import os
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from io import BufferedIOBase
from itertools import product
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

from sitecanon.errors import SourceError

NAMESPACE = "http://www.sitemaps.org/schemas/sitemap/0.9"
EXTENSIONS = {
    "xhtml": "http://www.w3.org/1999/xhtml",
    "image": "http://www.google.com/schemas/sitemap-image/1.1",
    "video": "http://www.google.com/schemas/sitemap-video/1.1",
    "news": "http://www.google.com/schemas/sitemap-news/0.9",
}

_DEEPEST_FOLDER = 8
_MOST_MIB_WITHOUT_AN_ENTRY = 4
"""An entry is held in memory whole. One with the 1,000 images that Google allows takes far less."""


@lru_cache(maxsize=256)
def extension_of(namespace: str) -> str | None:
    """The prefix of the extension that `namespace` is, or was meant to be."""
    for prefix, known in EXTENSIONS.items():
        if known.removeprefix("http://www.").rstrip("/.0123456789") in namespace.lower():
            return prefix
    return None


def is_xml(file: Path) -> bool:
    with suppress(OSError, SourceError), opened(file) as stream:
        return _start(stream).startswith(b"<")
    return False


def root_name(file: Path) -> str | None:
    """The name of an XML file's root element, or None where there is no such file."""
    with suppress(FileNotFoundError), opened(file) as stream:
        _start(stream)
        return local_name(next(ElementTree.iterparse(_Watched(stream), ["start"]))[1])
    return None


def entries(file: Path, name: str) -> Iterator[ElementTree.Element]:
    """The `url` or `sitemap` elements. Each is emptied once the next is asked for."""
    with opened(file) as stream:
        _start(stream)
        watched = _Watched(stream)
        for _, element in ElementTree.iterparse(watched):
            if local_name(element) == name:
                yield element
                element.clear()
                watched.size_since_entry = 0


@dataclass
class _Watched:
    """A stream that refuses to go on for long without an entry."""

    stream: BufferedIOBase
    size_since_entry: int = 0

    def read(self, size: int = -1) -> bytes:
        if self.size_since_entry > _MOST_MIB_WITHOUT_AN_ENTRY * 2**20:
            raise ValueError(f"it goes on for over {_MOST_MIB_WITHOUT_AN_ENTRY} MiB without a whole entry")
        chunk = self.stream.read(size)
        self.size_since_entry += len(chunk)
        return chunk


def local_name(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]


def text_of(entry: ElementTree.Element, name: str) -> str | None:
    return entry.findtext(f"{{*}}{name}", "").strip() or None


@contextmanager
def opened(file: Path) -> Iterator[BufferedIOBase]:
    """The content, decompressed. Raises SourceError where it turns out to be damaged."""
    try:
        with file.open("rb") as stream:
            yield gzip.GzipFile(fileobj=stream) if stream.peek(2).startswith(b"\x1f\x8b") else stream
    except (ElementTree.ParseError, gzip.BadGzipFile, zlib.error, EOFError, LookupError, ValueError) as error:
        raise SourceError(f"{file} is damaged ({error}).") from error


def _start(stream: BufferedIOBase) -> bytes:
    """Skip the white space that templates leave before the declaration, and give what follows."""
    head = stream.read(4096)
    start = head.removeprefix(BOM_UTF8).lstrip()
    stream.seek(len(head) - len(start))
    return start


def children_beside(index: Path, addresses: Sequence[str], root: Path | None) -> dict[str, Path]:
    """The file for each address that has one, under the index's folder or under `root`.

    The folder may stand for any level of the site, so leading segments are dropped until a file is found. A shortened
    path never takes a file that a longer one found: /de/sitemap.xml is missing, and is not /sitemap.xml.
    """
    bases = [base for base in (index.parent, root) if base]
    found: dict[str, Path] = {}
    # A query may be part of a downloaded file's name, or only defeat a cache.
    for dropped, with_query in product(range(_DEEPEST_FOLDER), (True, False)):
        exact = with_query and not dropped
        taken = {index, *found.values()}
        for address in addresses:
            if address not in found and (parts := _segments(address, with_query)[dropped:]):
                paths = (path for base in bases if (path := base.joinpath(*parts)) not in taken or exact)
                # Path.is_file raises on a name that is too long.
                if file := next(filter(os.path.isfile, paths), None):
                    found[address] = file
                    taken |= {file} if "?" in address else set()
    return found


def _segments(address: str, with_query: bool) -> list[str]:
    address = address if with_query else address.partition("?")[0]
    path = address.split("/", 3)[-1] if "//" in address[: len("https://")] else address
    segments = [unquote(segment) for segment in path.split("/") if segment]
    # A sitemap must not lead the check out of its folder.
    return [] if any(segment == ".." or "/" in segment for segment in segments) else segments
