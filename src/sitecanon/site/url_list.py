"""Building from finished URLs, with no rule file."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from io import BufferedIOBase, BufferedReader
from os import PathLike, fspath
from os.path import realpath
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, Unpack
from zoneinfo import ZoneInfo

from sitecanon.errors import RuleError, SourceError
from sitecanon.policy.origin import choose_origin
from sitecanon.progress import quiet
from sitecanon.rules.loader import validate_flags
from sitecanon.rules.model import Settings
from sitecanon.rules.schema.document import SiteRule
from sitecanon.rules.schema.sources import Source
from sitecanon.scratch import Scratch
from sitecanon.site.build import BuildOptions, Clock, PageTable, build_and_publish, system_clock
from sitecanon.urls.origin import host_of, is_same_folder, path_of
from sitecanon.urls.times import Calendar, DateOrder

if TYPE_CHECKING:
    from sitecanon.publish import BuildResult
    from sitecanon.sources.listing import Listing

_MOST_PIPED_GIB = 4
_IN_HAND = "the list"
"""What messages call URLs that come from no file."""


def build_urls(
    urls: str | PathLike[str] | BinaryIO | Iterable[str] | Iterable[Mapping[str, object]],
    *,
    origin: str | Sequence[str],
    out: str | PathLike[str] | None = None,
    base_path: str | None = None,
    clean_urls: bool = False,
    timezone: str = "UTC",
    x_default: str | None = None,
    date_order: DateOrder | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    clock: Clock = system_clock,
    **options: Unpack[BuildOptions],
) -> "BuildResult":
    """Build and publish from a list, a sitemap, a folder of HTML, or URLs or rows in hand.

    `out` defaults to `sitemaps` here.
    """
    name, given = _name_of(urls), [origin] if isinstance(origin, str) else list(origin)
    folder = Path(urls) if isinstance(urls, str | PathLike) and fspath(urls) and Path(urls).is_dir() else None
    if clean_urls and not folder:
        raise RuleError(f"--clean-urls is for a folder of HTML files, and {name} is none. Leave it out.")
    if folder:
        _refuse_places_within(folder, out, options.get("into"))
    site = validate_flags(SiteRule, timezone=timezone, base_path=_base_path(given, base_path))
    source = validate_flags(Source, file=name, date_order=date_order, encoding=encoding, sheet=sheet)

    @contextmanager
    def read(settings: Settings) -> Iterator[PageTable]:
        from sitecanon.pages.url_list import UrlList

        calendar = Calendar(ZoneInfo(site.timezone), source.date_order)
        origins = _origins(given)
        now = clock().astimezone()
        url_list = UrlList(name, origins, site.base, calendar, x_default)
        if folder:
            from sitecanon.sources.folder import HtmlFolder

            pages = HtmlFolder(folder, origins[0], site.base, clean_urls, now, options.get("progress", quiet))
            opened = pages.opened(settings.scratch)
        else:
            opened = _open(urls, source, origins[0], settings.scratch)
        with opened as listing:
            yield lambda workspace: url_list.pages(workspace, listing, now)

    return build_and_publish(Settings(folder=Path.cwd(), base_path=site.base), read, clock, out, options)


def _base_path(origins: Sequence[str], base_path: str | None) -> str | None:
    """Give the base path: the one that was passed, or else an origin's path. Two that differ are refused."""
    for path in filter(None, map(path_of, origins)):
        if base_path is None:
            base_path = f"{path}/"
        elif not is_same_folder(path, base_path):
            raise RuleError(
                f"--origin has the path {path}/, but the base path is {base_path or '/'}. Give one of them."
            )
    return base_path


def _refuse_places_within(site: Path, out: str | PathLike[str] | None, into: str | PathLike[str] | None) -> None:
    """Refuse a release folder within the folder `site`, and an `into` below it."""
    root = Path(realpath(site))
    if into and root in Path(realpath(into)).parents:
        raise RuleError(f"--into: {fspath(into)} lies in {site}, and only one of them is the site. Give it for both.")
    if out is None and into is not None:
        return
    store = "sitemaps" if out is None else fspath(out)
    if store and "://" not in store and Path(realpath(store)).is_relative_to(root):
        raise RuleError(
            f'The release folder, "{store}", would lie in the site\'s folder, though it is private.'
            f' To write plain sitemap files there, use --into "{site}". Or give an --out elsewhere.'
        )


def _origins(given: Sequence[str]) -> tuple[str, ...]:
    origins = tuple(dict.fromkeys(choose_origin(SiteRule(origin=text), key="--origin") for text in given or [""]))
    if len({*map(host_of, origins)}) < len(origins):
        raise RuleError(f"--origin: two of {', '.join(origins)} share a host. Give each host once.")
    return origins


def _name_of(urls: object) -> str:
    if not isinstance(urls, str | PathLike):
        return "standard input" if isinstance(urls, BufferedReader) and urls.name == "<stdin>" else _IN_HAND
    if "://" in fspath(urls):
        raise RuleError("A URL was given in place of a list. Give a file of URLs or, from Python, a list of them.")
    return fspath(urls)


@contextmanager
def _open(urls: object, source: Source, origin: str, scratch: Scratch) -> Iterator["Listing"]:
    from sitecanon.formats.sitemap.local import is_xml
    from sitecanon.formats.tables.detection import open_table
    from sitecanon.formats.tables.file import File
    from sitecanon.formats.tables.url_column import with_url_column
    from sitecanon.pages.list_columns import OPTIONAL_COLUMNS
    from sitecanon.sources.existing_sitemap import open_sitemap
    from sitecanon.sources.listing import Listing
    from sitecanon.sources.objects import open_object

    name = source.file or _IN_HAND
    with ExitStack() as stack:
        if isinstance(urls, str | PathLike | BufferedIOBase):
            path = _as_file(urls, name, stack.enter_context(scratch.folder()))
            if is_xml(path):
                yield stack.enter_context(open_sitemap(path, name, origin, scratch))
                return
            file = File.of(path, name, source.encoding, ("url", *OPTIONAL_COLUMNS))
            yield Listing(with_url_column(stack.enter_context(open_table(file, source.sheet, scratch))))
        else:
            yield Listing(stack.enter_context(open_object(name, urls, scratch)))


def _as_file(urls: str | PathLike[str] | BufferedIOBase, name: str, folder: Path) -> Path:
    """A file that can be read twice: first for its locales, then for its rows. A stream is saved in `folder`."""
    if not isinstance(urls, BufferedIOBase) and not Path(urls).is_fifo():
        return Path(urls).absolute()
    try:
        with ExitStack() as stack, (folder / "list").open("wb") as copy:
            stream = urls if isinstance(urls, BufferedIOBase) else stack.enter_context(Path(urls).open("rb"))
            while chunk := stream.read(2**20):
                copy.write(chunk)
                if copy.tell() > _MOST_PIPED_GIB * 2**30:
                    raise SourceError(
                        f"{name} goes on past {_MOST_PIPED_GIB} GiB. If it has an end, save it as a file."
                    )
    except OSError as error:
        raise SourceError(f"{name} could not be saved for reading: {error.strerror}. Check --temp.") from None
    return folder / "list"
