"""Finding and reading a folder's HTML files."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

from sitecanon.errors import SourceError
from sitecanon.formats.html_limits import MAX_BYTES

SUFFIX = re.compile(r"\.html?\Z", re.IGNORECASE)
INDEX = re.compile(r"(?<=/)index\.html?\Z")

_MAX_NESTED_LINKS = 3  # Folders that all link to each other have more paths than could be walked.


def folder_form(url: str) -> str:
    """Strip `index.html` and a trailing slash from a URL, since both are spellings of one folder."""
    return INDEX.sub("", url).rstrip("/")


def without_suffix(url: str) -> str:
    return SUFFIX.sub("", url)


def html_files(folder: Path) -> Iterator[str]:
    """List the HTML files as a web server finds them, through symbolic links too."""
    for parent, folders, names in os.walk(folder, onerror=refuse_file, followlinks=True):
        place = Path(parent).relative_to(folder)
        folders[:] = sorted(name for name in folders if name[0] != "." and not _is_loop(folder, place / name))
        yield from ((place / name).as_posix() for name in sorted(names) if name[0] != "." and SUFFIX.search(name))


def read_file(file: Path) -> bytes:
    """Read as much of a page as counts, and one byte more to show that it goes on."""
    try:
        with file.open("rb") as stream:
            return stream.read(min(os.fstat(stream.fileno()).st_size, MAX_BYTES) + 1)
    except OSError as error:
        refuse_file(error)


def refuse_file(error: OSError) -> NoReturn:
    raise SourceError(f"{error.filename} cannot be read ({error.strerror}). Fix it, or remove it.") from None


def _is_loop(folder: Path, place: Path) -> bool:
    """Tell whether the folder at `place` is a link back to a folder that leads to it. Refuse too many links."""
    link = folder / place
    if not link.is_symlink():
        return False
    links_above = sum((folder / parent).is_symlink() for parent in place.parents[:-1])
    if links_above >= _MAX_NESTED_LINKS:
        raise SourceError(f"{link} lies behind {_MAX_NESTED_LINKS} other symbolic links. Replace one with a copy.")
    target = link.resolve()
    return any((folder / parent).resolve().is_relative_to(target) for parent in place.parents)
