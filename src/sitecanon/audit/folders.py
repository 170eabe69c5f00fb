"""Find the sitemaps in a folder."""

import os
from pathlib import Path

from sitecanon.audit.reading.file import root_name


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
