"""Reading a local sitemap for its content, as a build's input or as the sitemap that a build replaces."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path

from sitecanon.errors import SourceError
from sitecanon.formats.sitemap import limits
from sitecanon.formats.sitemap.reader import SitemapReader
from sitecanon.formats.sitemap.records import DefectKind, Entry, Unreadable


def root_name(file: Path) -> str | None:
    """Read the name of an XML file's root element. None where there is no such file."""
    with suppress(FileNotFoundError), _reading(file) as reader:
        try:
            next((record for record in reader.records() if reader.root), None)
        except Unreadable:
            if not reader.root:
                raise
        return reader.root
    return None


def entries(file: Path) -> Iterator[Entry]:
    with _reading(file) as reader:
        yield from (record for record in reader.records() if isinstance(record, Entry))


def content_digest(file: Path) -> str:
    """Compute the SHA-256 of the file's XML, before any compression."""
    digest = sha256()
    size = 0
    with _reading(file) as reader:
        for chunk in reader.chunks():
            digest.update(chunk)
            size += len(chunk)
            if size > limits.READ_BYTES:
                raise Unreadable(DefectKind.OVERSIZED, f"it unpacks to over {limits.READ_BYTES // 2**20} MiB")
    return digest.hexdigest()


@contextmanager
def _reading(file: Path) -> Iterator[SitemapReader]:
    """Open a lenient reader. Raises SourceError where the file turns out to be damaged."""
    try:
        with file.open("rb") as stream:
            yield SitemapReader(stream, lenient=True)
    except Unreadable as error:
        place = f"line {error.defect.line}: " if error.defect.line else ""
        raise SourceError(f"{file} is damaged ({place}{error.defect.detail}).") from error
