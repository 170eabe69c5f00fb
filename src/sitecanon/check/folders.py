"""Find sitemaps on disk: those in a folder, and those that an index names."""

import os
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from urllib.parse import unquote

from sitecanon.check.reading.file import root_name

_DEEPEST_FOLDER = 8


def sitemaps_in(folder: Path) -> tuple[list[Path], list[Path]]:
    """The indexes and the other sitemaps, at any depth.

    A site's folder also holds feeds and other XML, so a file counts by its root element or by "sitemap" in its name.
    The name also brings in a sitemap that is too damaged to show a root.
    """
    indexes: list[Path] = []
    others: list[Path] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        present = set(names)
        for name in sorted(names):
            path, plain = Path(parent, name), name.removesuffix(".gz")
            twin = plain != name and plain in present
            if twin or not plain.lower().endswith((".xml", ".txt", "sitemap")) or not path.is_file():
                continue
            root = _root(path)
            if root == "sitemapindex":
                indexes.append(path)
            elif root == "urlset" or "sitemap" in name.lower():
                others.append(path)
    return indexes, others


def _root(path: Path) -> str | None:
    try:
        with path.open("rb") as stream:
            return root_name(stream)
    except OSError:
        return None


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
