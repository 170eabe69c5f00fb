"""Reading the sitemap that a site's folder already holds, whoever wrote it, so that the guards can compare with it."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from sitecanon.diff.url_sets import UrlFile
from sitecanon.errors import PublishError, SourceError
from sitecanon.formats.sitemap.local import content_digest, entries, root_name
from sitecanon.manifest import URL_LIST_COLUMNS
from sitecanon.urls.hreflang import X_DEFAULT
from sitecanon.urls.listed import absolute_url


@dataclass(frozen=True)
class ExistingFile:
    """A file of URLs in the folder."""

    url: str
    file: Path
    content: str
    """SHA-256 of the XML before compression."""
    changed: str | None
    """Its `lastmod` in the index, where that is a time with a zone."""


def existing_files(
    index: Path, file_of: Callable[[str], Path | None], warn: Callable[[str], None]
) -> list[ExistingFile]:
    """Find the files in the folder that `index` names, or `index` itself where it lists pages."""
    named: dict[Path, tuple[str, str | None]] = {}
    with skipping_damage(warn):
        root = root_name(index)
        if root == "urlset":
            named[index] = "", None
        elif root == "sitemapindex":
            for entry in entries(index):
                file = file_of(entry.loc)
                if file:
                    named[file] = entry.loc, _zoned_time(entry.lastmod)
        elif root:
            raise PublishError(f"{index} is not a sitemap, and is left as it is. Move it away, or set sitemap.index.")
    existing = []
    for file, (url, changed) in named.items():
        with skipping_damage(warn), suppress(FileNotFoundError):
            existing.append(ExistingFile(url, file, content_digest(file), changed))
    return existing


def write_url_list(existing: ExistingFile, origin: str, section: str, folder: Path) -> tuple[UrlFile, list[str]]:
    """Write the URL list of an existing file into `folder`. Gives what a diff needs of it, and its URLs' origins.

    A relative URL is on `origin`. An entry's locale is the hreflang with which it names itself.
    """
    import pyarrow as pa
    import pyarrow.parquet as pq

    dates: dict[str, str | None] = {}
    locales: dict[str, str] = {}
    pages = entries(existing.file) if root_name(existing.file) == "urlset" else ()  # An index may name a feed too.
    for entry in pages:
        url = absolute_url(entry.loc, origin)
        if url:
            dates[url] = entry.lastmod or None
            own_codes = (code for code, href in entry.alternates if href == entry.loc and code != X_DEFAULT)
            locales[url] = next(own_codes, "")
    extras = [None] * len(dates)
    sections = [section] * len(dates)
    columns = (dates.keys(), dates.values(), extras, sections, locales.values())
    table = pa.table([pa.array(list(column), pa.string()) for column in columns], URL_LIST_COLUMNS)
    name = f"existing-{existing.content}.parquet"
    pq.write_table(table, folder / name)
    origins = list(dict.fromkeys("/".join(url.split("/", 3)[:3]) for url in dates))
    counts = Counter((section, locale) for locale in locales.values())
    first_origin = origins[0] if origins else origin
    return UrlFile(name, first_origin, (existing.url, 0), counts), origins


@contextmanager
def skipping_damage(warn: Callable[[str], None]) -> Iterator[None]:
    """Turn the error about a damaged sitemap file into a warning, and skip the rest of the block."""
    try:
        yield
    except SourceError as error:
        warn(f"{error} The guards could not compare with it.")


def _zoned_time(text: str | None) -> str | None:
    """Give `text` if it is a time with a zone, and None otherwise."""
    with suppress(ValueError):
        return text if datetime.fromisoformat(text or "").tzinfo else None
    return None
