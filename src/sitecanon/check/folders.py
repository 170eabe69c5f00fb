"""Finding sitemaps on disk: those in a folder, and those that an index names."""

import os
from collections.abc import Sequence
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
    segments = {address: _segments(address) for address in addresses}
    bases = [base for base in (index.parent, root) if base]
    found: dict[str, Path] = {}
    for dropped in range(_DEEPEST_FOLDER):
        taken = {index, *found.values()} if dropped else set()
        for address, parts in segments.items():
            if address not in found and parts[dropped:]:
                paths = (base.joinpath(*parts[dropped:]) for base in bases)
                # Path.is_file raises on a name that is too long.
                if file := next((p for p in paths if p not in taken and os.path.isfile(p)), None):  # noqa: PTH113
                    found[address] = file
    return found


def _segments(address: str) -> list[str]:
    path = address.split("/", 3)[-1] if "//" in address[: len("https://")] else address
    segments = [unquote(segment) for segment in path.split("/") if segment]
    # A sitemap must not lead the check out of its folder.
    return [] if any(segment == ".." or "/" in segment for segment in segments) else segments
