"""Finished URLs as the input of a build: a list, a table, a sitemap, a folder of HTML files, or Python objects.

Each reader is imported when its input is met, because imports take most of a small build's time.
"""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from io import BufferedIOBase
from os import PathLike
from pathlib import Path
from zoneinfo import ZoneInfo

from sitecanon.errors import RuleError, SourceError
from sitecanon.formats.hosting import headers, redirects
from sitecanon.formats.hosting.lines import first_lines
from sitecanon.formats.robots import AgentRules
from sitecanon.formats.sitemap.compression import is_xml
from sitecanon.formats.tables.detection import open_table
from sitecanon.formats.tables.file import File
from sitecanon.formats.tables.url_column import with_url_column
from sitecanon.pages.list_columns import OPTIONAL_COLUMNS
from sitecanon.pages.table import Pages
from sitecanon.pages.url_list import UrlList
from sitecanon.pages.workspace import Workspace
from sitecanon.policy.origin import choose_origin
from sitecanon.progress import Progress
from sitecanon.rules.schema.document import SiteRule
from sitecanon.rules.schema.sources import Source
from sitecanon.scratch import Scratch
from sitecanon.sources.crawl_export import table_listing
from sitecanon.sources.listing import Listing
from sitecanon.urls.origin import host_of
from sitecanon.urls.times import Calendar

_MAX_PIPED_GIB = 4


@dataclass(frozen=True)
class ListSource:
    urls: object
    name: str
    """What messages call `urls`."""
    html_folder: Path | None
    given_origins: Sequence[str]
    site: SiteRule
    reading: Source
    """The keys that say how a file is read."""
    clean_urls: bool
    dates_from_git: bool
    exclusions: AgentRules
    x_default: str | None
    now: datetime
    scratch: Scratch
    progress: Progress

    @cached_property
    def _origins(self) -> tuple[str, ...]:
        given = self.given_origins or [""]
        origins = tuple(dict.fromkeys(choose_origin(SiteRule(origin=text), key="--origin") for text in given))
        if len(set(map(host_of, origins))) < len(origins):
            raise RuleError(f"--origin: two of {', '.join(origins)} share a host. Give each host once.")
        return origins

    @property
    def _calendar(self) -> Calendar:
        return Calendar(ZoneInfo(self.site.timezone), self.reading.date_order)

    def open(self) -> AbstractContextManager[Listing]:
        """Open the URLs as a listing, from a folder of HTML files, a file or stream, or a Python object."""
        origin = self._origins[0]
        if self.html_folder:
            return self._open_folder(self.html_folder, origin)
        if isinstance(self.urls, str | PathLike | BufferedIOBase):
            return self._open_file(self.urls, origin)
        return self._open_object()

    def pages(self, workspace: Workspace, rows: Listing) -> Pages:
        excluded = self.exclusions.screen
        url_list = UrlList(self.name, self._origins, self.site.base, self._calendar, self.x_default, excluded)
        return url_list.pages(workspace, rows, self.now)

    def _open_folder(self, folder: Path, origin: str) -> AbstractContextManager[Listing]:
        from sitecanon.sources.folder.listing import HtmlFolder
        from sitecanon.sources.folder.pages import HtmlFileReader

        reader = HtmlFileReader(folder, origin, self.site.base, self.clean_urls, self.exclusions, self.now)
        return HtmlFolder(reader, self.dates_from_git, self._calendar, self.scratch, self.progress).opened()

    @contextmanager
    def _open_object(self) -> Iterator[Listing]:
        from sitecanon.sources.objects import open_object

        with open_object(self.name, self.urls, self.scratch) as reader:
            yield table_listing(reader, self.name, self._origins[0])

    @contextmanager
    def _open_file(self, urls: str | PathLike[str] | BufferedIOBase, origin: str) -> Iterator[Listing]:
        """Open a file as a sitemap if it is XML, and otherwise as a table. A stream is first saved to scratch space."""
        with self.scratch.folder() as folder:
            path = _as_file(urls, self.name, folder)
            if is_xml(path):
                from sitecanon.sources.existing_sitemap import open_sitemap

                with open_sitemap(path, self.name, origin, self.scratch) as listing:
                    yield listing
            else:
                _refuse_host_rules(path, self.name)
                file = File.of(path, self.name, self.reading.encoding, ("url", *OPTIONAL_COLUMNS))
                with open_table(file, self.reading.sheet, self.scratch) as reader:
                    yield table_listing(with_url_column(reader), self.name, origin)


def _refuse_host_rules(path: Path, name: str) -> None:
    """Refuse `_redirects` and `_headers`, whose lines would pass for paths."""
    if path.name == headers.FILE_NAME or redirects.are_redirect_rules(path, first_lines(path)):
        raise RuleError(
            f"{name} holds a host's rules, and not a list of pages. Name the folder that the site is built into."
            " To test redirects, use check --moved."
        )


def _as_file(urls: str | PathLike[str] | BufferedIOBase, name: str, folder: Path) -> Path:
    """Give a file that can be read twice: for its locales, and for its rows. A stream is saved in `folder`."""
    if not isinstance(urls, BufferedIOBase) and not Path(urls).is_fifo():
        return Path(urls).absolute()
    try:
        with ExitStack() as stack, (folder / "list").open("wb") as copy:
            stream = urls if isinstance(urls, BufferedIOBase) else stack.enter_context(Path(urls).open("rb"))
            while chunk := stream.read(2**20):
                copy.write(chunk)
                if copy.tell() > _MAX_PIPED_GIB * 2**30:
                    raise SourceError(f"{name} goes on past {_MAX_PIPED_GIB} GiB. If it has an end, save it as a file.")
    except OSError as error:
        raise SourceError(f"{name} could not be saved for reading: {error.strerror}. Check --temp.") from None
    return folder / "list"
