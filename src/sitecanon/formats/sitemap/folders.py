"""Finding sitemap files in a folder."""

import os
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from urllib.parse import unquote

from sitecanon.formats.sitemap.reader import guess_root

_DEEPEST_FOLDER = 8


def find_sitemaps(folder: Path) -> tuple[list[Path], list[Path]]:
    """Find the indexes and the other sitemaps, at any depth.

    A site's folder also holds feeds and other XML, so a file counts by its root element or by "sitemap" in its name.
    The name also brings in a sitemap that is too damaged to show a root.
    """
    indexes: list[Path] = []
    others: list[Path] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        present = set(names)
        for name in sorted(names):
            path = Path(parent, name)
            plain_name = name.removesuffix(".gz")
            is_compressed_copy = plain_name != name and plain_name in present
            if is_compressed_copy or not plain_name.lower().endswith((".xml", ".txt", "sitemap")) or not path.is_file():
                continue
            root = _root_of(path)
            if root == "sitemapindex":
                indexes.append(path)
            elif root == "urlset" or "sitemap" in name.lower():
                others.append(path)
    return indexes, others


def children_beside(index: Path, urls: Sequence[str], root: Path | None) -> dict[str, Path]:
    """Match the URLs that an index names to files under the index's folder or under `root`.

    The folder may stand for any level of the site, so leading segments are dropped until a file is found. A shortened
    path never takes a file that a longer one found: /de/sitemap.xml is missing, and is not /sitemap.xml.
    """
    bases = [base for base in (index.parent, root) if base]
    files: dict[str, Path] = {}
    # A query may be part of a downloaded file's name, or only defeat a cache.
    for dropped, with_query in product(range(_DEEPEST_FOLDER), (True, False)):
        is_exact = with_query and not dropped
        taken = {index, *files.values()}
        for url in urls:
            segments = [] if url in files else _segments(url, with_query)[dropped:]
            if not segments:
                continue
            paths = (base.joinpath(*segments) for base in bases)
            # Path.is_file raises on a name that is too long.
            file = next(filter(os.path.isfile, (path for path in paths if is_exact or path not in taken)), None)
            if file:
                files[url] = file
                if "?" in url:
                    taken.add(file)
    return files


def _root_of(path: Path) -> str | None:
    try:
        with path.open("rb") as stream:
            return guess_root(stream)
    except OSError:
        return None


def _segments(url: str, with_query: bool) -> list[str]:
    url = url if with_query else url.partition("?")[0]
    path = url.split("/", 3)[-1] if "//" in url[: len("https://")] else url
    segments = [unquote(segment) for segment in path.split("/") if segment]
    # A sitemap must not lead the reader out of its folder.
    return [] if any(segment == ".." or "/" in segment for segment in segments) else segments
