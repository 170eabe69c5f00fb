"""Building from finished URLs, with no rule file."""

from collections.abc import Iterable, Mapping, Sequence
from io import BufferedReader
from os import PathLike, fspath
from os.path import realpath
from pathlib import Path
from typing import BinaryIO, Literal, Unpack

from sitecanon.errors import RuleError
from sitecanon.formats.exclusions import read_exclusions
from sitecanon.progress import quiet
from sitecanon.publish.result import BuildResult
from sitecanon.rules.model import Settings
from sitecanon.rules.schema.document import SiteRule
from sitecanon.rules.schema.sources import Source
from sitecanon.rules.validation import validate_flags
from sitecanon.site.build import build
from sitecanon.site.list_source import ListSource
from sitecanon.site.options import BuildOptions, Clock, system_clock, with_build_options
from sitecanon.urls.origin import is_same_folder, path_of
from sitecanon.urls.times import DateOrder

_IN_HAND = "the list"
"""What messages call URLs that come from no file."""


def build_urls(
    urls: str | PathLike[str] | BinaryIO | Iterable[str] | Iterable[Mapping[str, object]],
    *,
    origin: str | Sequence[str],
    out: str | PathLike[str] | None = None,
    base_path: str | None = None,
    clean_urls: bool = False,
    lastmod: Literal["git"] | None = None,
    exclude: Sequence[str] = (),
    timezone: str = "UTC",
    x_default: str | None = None,
    date_order: DateOrder | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    clock: Clock = system_clock,
    **options: Unpack[BuildOptions],
) -> BuildResult:
    """Build and publish from a list, a sitemap, a folder of HTML, or URLs or rows in hand.

    `out` defaults to `sitemaps` here.
    """
    name = _name_of(urls)
    origins = [origin] if isinstance(origin, str) else list(origin)
    folder = Path(urls) if isinstance(urls, str | PathLike) and fspath(urls) and Path(urls).is_dir() else None
    if lastmod not in (None, "git"):
        raise RuleError(f'--lastmod takes only "git", and not "{lastmod}".')
    if (clean_urls or lastmod) and not folder:
        option = "--clean-urls" if clean_urls else "--lastmod"
        raise RuleError(f"{option} is for a folder of HTML files, and {name} is none. Leave it out.")
    if folder:
        _refuse_places_within(folder, out, options.get("into"))
    site = validate_flags(SiteRule, timezone=timezone, base_path=_base_path(origins, base_path))
    reading = validate_flags(Source, file=name, date_order=date_order, encoding=encoding, sheet=sheet)
    settings = with_build_options(Settings(folder=Path.cwd(), base_path=site.base), options, out)
    source = ListSource(
        urls=urls,
        name=name,
        html_folder=folder,
        given_origins=origins,
        site=site,
        reading=reading,
        clean_urls=clean_urls,
        dates_from_git=lastmod == "git",
        exclusions=read_exclusions([exclude] if isinstance(exclude, str) else exclude),
        x_default=x_default,
        now=clock().astimezone(),
        scratch=settings.scratch,
        progress=options.get("progress", quiet),
    )
    return build(source, settings, out, options, clock)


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


def _name_of(urls: object) -> str:
    if not isinstance(urls, str | PathLike):
        return "standard input" if isinstance(urls, BufferedReader) and urls.name == "<stdin>" else _IN_HAND
    if "://" in fspath(urls):
        raise RuleError("A URL was given in place of a list. Give a file of URLs or, from Python, a list of them.")
    return fspath(urls)
