"""Reading the sitemap that a site's folder already holds, whoever wrote it, so that the guards can compare with it."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256
from io import BufferedIOBase
from pathlib import Path
from urllib.parse import urlsplit

from sitecanon.errors import PublishError, SourceError
from sitecanon.formats.sitemap.local import entries, opened, root_name, text_of
from sitecanon.machine import MIB
from sitecanon.manifest import URL_LIST_COLUMNS, Shard
from sitecanon.urls.listed import absolute_url

_MOST_MIB = 256


@dataclass(frozen=True)
class ExistingFile:
    """A file of URLs in the folder."""

    url: str
    file: Path
    content: str
    """SHA-256 of the XML before compression."""
    changed: str | None
    """Its `lastmod` in the index, where that is a time with a zone."""

    def as_shard(self, changed: str) -> Shard:
        """What can be said of it without reading its entries."""
        parts = urlsplit(self.url)
        return Shard(
            origin=f"{parts.scheme}://{parts.netloc}",
            path=parts.path,
            series=parts.path,
            number=0,
            start=None,
            content=self.content,
            digest="",
            size=0,
            url_list=f"existing-{self.content}.parquet",
            changed=changed,
            counts={},
        )


def existing_files(
    index: Path, file_of: Callable[[str], Path | None], warn: Callable[[str], None]
) -> list[ExistingFile]:
    """The files in the folder that `index` names, or `index` itself where it lists pages."""
    named: dict[Path, tuple[str, str | None]] = {}
    with skipping_damage(warn):
        if (root := root_name(index)) == "urlset":
            named[index] = "", None
        elif root == "sitemapindex":
            for entry in entries(index, "sitemap"):
                if file := file_of(url := text_of(entry, "loc") or ""):
                    named[file] = url, _zoned_time(text_of(entry, "lastmod"))
        elif root:
            raise PublishError(f"{index} is not a sitemap, and is left as it is. Move it away, or set sitemap.index.")
    found = []
    for file, (url, changed) in named.items():
        with skipping_damage(warn), suppress(FileNotFoundError), opened(file) as stream:
            found.append(ExistingFile(url, file, _content_digest(stream), changed))
    return found


def _content_digest(stream: BufferedIOBase) -> str:
    digest = sha256()
    while chunk := stream.read(MIB):
        digest.update(chunk)
        if stream.tell() > _MOST_MIB * MIB:
            raise ValueError(f"it unpacks to over {_MOST_MIB} MiB")
    return digest.hexdigest()


def write_url_list(file: Path, origin: str, section: str, target: Path) -> tuple[list[str], dict[str, int]]:
    """Write the URL list of the sitemap `file`. Gives its origins, and its URLs by locale.

    A relative URL is on `origin`. An entry's locale is the hreflang with which it names itself.
    """
    import pyarrow as pa
    import pyarrow.parquet as pq

    rows: dict[str, tuple[str | None, str]] = {}
    for entry in entries(file, "url"):
        if url := absolute_url(loc := text_of(entry, "loc") or "", origin):
            codes = (link.get("hreflang", "") for link in entry.iterfind("{*}link") if link.get("href") == loc)
            rows[url] = text_of(entry, "lastmod"), next((code for code in codes if code != "x-default"), "")
    dates, locales = ([row[place] for row in rows.values()] for place in (0, 1))
    columns = (list(rows), dates, [None] * len(rows), [section] * len(rows), locales)
    pq.write_table(pa.table([pa.array(column, pa.string()) for column in columns], URL_LIST_COLUMNS), target)
    origins = dict.fromkeys("/".join(url.split("/", 3)[:3]) for url in rows)
    return list(origins), dict(Counter(locale for _, locale in rows.values()))


@contextmanager
def skipping_damage(warn: Callable[[str], None]) -> Iterator[None]:
    try:
        yield
    except SourceError as error:
        warn(f"{error} The guards could not compare with it.")


def _zoned_time(text: str | None) -> str | None:
    with suppress(ValueError):
        return text if datetime.fromisoformat(text or "").tzinfo else None
    return None
