"""A static site's folder as a list of URLs. Each page's own tags decide whether it is listed."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import NoReturn
from urllib.parse import quote

from sitecanon.errors import SourceError
from sitecanon.markup.html import MAX_BYTES, PageTags, read_html
from sitecanon.markup.robots import RobotsTxt
from sitecanon.progress import Progress, quiet
from sitecanon.sources.folder_links import Links, joined_sets
from sitecanon.sources.listing import EXTENSIONS, LEFT_OUT, LEFT_OUT_DETAIL, Listing, link_xml
from sitecanon.sources.spool import spooled
from sitecanon.urls.encoding import DELIMITERS, MARKS
from sitecanon.urls.listed import absolute_url

_SUFFIX = re.compile(r"\.html?\Z", re.IGNORECASE)
_INDEX = re.compile(r"(?<=/)index\.html?\Z")
# Hugo writes one for each language, and Gatsby and Next.js also write 404/index.html.
_ERROR_PAGE = re.compile(r"(?:.*/)?404\.html?|404/index\.html")
_OWNERSHIP_PROOF = b"google-site-verification:"


@dataclass(slots=True)
class _Page:
    file: str
    url: str
    reason: str = ""
    detail: str = ""
    lastmod: str | None = None
    links: Links = ()
    is_empty: bool = False


@dataclass
class HtmlFolder:
    folder: Path
    origin: str
    base_path: str
    clean_urls: bool
    now: datetime
    progress: Progress = quiet
    warnings: list[str] = field(default_factory=list)

    @contextmanager
    def opened(self, scratch: Path | None) -> Iterator[Listing]:
        urls = {file: self._url(file) for file in self._files()}
        if not urls:
            raise SourceError(f"{self.folder} holds no HTML file. Name the folder that the site is built into.")
        taken, pages = set(urls.values()), list[_Page]()
        for file, url in urls.items():
            pages.append(self._page(file, url, taken))
            self.progress("Reading pages", len(pages), len(urls))
        self._judge_canonicals(pages)
        self._warn_of_forbidden([page.url for page in pages if not page.reason])
        if empty := [page.file for page in pages if page.is_empty]:
            self.warnings.append(f"Empty files are listed ({len(empty):,}), such as {empty[0]}. Check what wrote them.")
        sets = joined_sets({page.url: page.links for page in pages if not page.reason}, self._root, self.warnings)
        rows = (
            {
                "url": page.url,
                "lastmod": page.lastmod,
                EXTENSIONS: "".join(link_xml(*link) for link in sets.get(page.url, ())),
                LEFT_OUT: page.reason,
                LEFT_OUT_DETAIL: page.detail and f"{page.file}: {page.detail}",
            }
            for page in pages
        )
        with spooled(rows, str(self.folder), scratch) as spool:
            namespaces = frozenset(["xhtml"] if sets else [])
            yield Listing(spool, (EXTENSIONS, LEFT_OUT, LEFT_OUT_DETAIL), namespaces, self.warnings)

    @property
    def _root(self) -> str:
        return f"{self.origin}{self.base_path}/"

    def _files(self) -> Iterator[str]:
        for parent, folders, names in os.walk(self.folder, onerror=_refuse):
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            for link in (path for name in folders if (path := Path(parent, name)).is_symlink()):
                self.warnings.append(f"{link} is a symbolic link, so its pages are not read. To list them, copy it.")
            place = Path(parent).relative_to(self.folder)
            yield from ((place / name).as_posix() for name in sorted(names) if name[0] != "." and _SUFFIX.search(name))

    def _url(self, file: str) -> str:
        url = _INDEX.sub("", self._root + quote(os.fsencode(file), safe=f"/{DELIMITERS}{MARKS}"))
        return self._normal(_SUFFIX.sub("", url) if self.clean_urls else url)

    def _normal(self, url: str) -> str:
        return absolute_url(url, self.origin) or url

    def _page(self, file: str, url: str, taken: set[str]) -> _Page:
        try:
            with (self.folder / file).open("rb") as stream:
                content = stream.read(min(os.fstat(stream.fileno()).st_size, MAX_BYTES) + 1)
        except OSError as error:
            _refuse(error)
        if _ERROR_PAGE.fullmatch(file) or content.startswith(_OWNERSHIP_PROOF):
            return _Page(file, url, "not_found", "it is not one of the site's pages")
        tags = read_html(content, url, now=self.now)
        if tags.refresh:
            return _Page(file, url, "redirect", f"it refreshes to {tags.refresh.url}")
        if "noindex" in tags.robots:
            return _Page(file, url, "noindex", "its robots tag says so")
        for canonical in (found for given in tags.canonicals if given != url and (found := self._normal(given)) != url):
            # The page knows how its host spells a folder's URL.
            if len(set(tags.canonicals)) > 1 or _bare(canonical) != _bare(url) or canonical in taken:
                return _Page(file, url, "canonical_elsewhere", canonical)
            url = canonical
        return _Page(file, url, lastmod=tags.modified, links=self._links(tags), is_empty=not content)

    def _links(self, tags: PageTags) -> Links:
        return tuple((link.code, url) for link in tags.alternates if (url := absolute_url(link.url, self.origin)))

    def _warn_of_forbidden(self, urls: list[str]) -> None:
        if self.base_path or not (file := self.folder / "robots.txt").is_file():  # Only a host's root counts.
            return
        rules = RobotsTxt(file.read_bytes()).rules_for()
        if forbidden := list(filter(rules.forbidding, urls)):
            self.warnings.append(
                f"{file} forbids {len(forbidden):,} of the {len(urls):,} listed pages, such as {forbidden[0]}"
                f" ({rules.forbidding(forbidden[0])}). Remove that rule, or mark those pages noindex."
            )

    def _judge_canonicals(self, pages: list[_Page]) -> None:
        """Canonicals that leave the site, or differ only by `.html`, mostly come from a wrong setting."""
        elsewhere = [page for page in pages if page.reason == "canonical_elsewhere"]
        total = sum(page.reason in ("", "canonical_elsewhere") for page in pages)
        doubts = {
            f"is not under {self._root}. Correct --origin, or build the site with its public address (such as Hugo's"
            " baseURL, MkDocs' site_url or Sphinx's html_baseurl)": [
                page for page in elsewhere if not f"{page.detail}/".startswith(self._root)
            ],
            "lacks .html. Add --clean-urls": [p for p in elsewhere if _bare(p.detail) == _SUFFIX.sub("", p.url)],
            "ends in .html. Leave --clean-urls out": [p for p in elsewhere if _SUFFIX.sub("", p.detail) == p.url],
        }
        for doubt, found in ((doubt, found) for doubt, found in doubts.items() if found):
            message = (
                f"{self.folder}: {len(found):,} of {total:,} pages cannot be listed, because their canonical {doubt}."
                f" In {found[0].file} it is {found[0].detail}"
            )
            if len(found) > total / 2:
                raise SourceError(message)
            self.warnings.append(message)


def _bare(url: str) -> str:
    return _INDEX.sub("", url).rstrip("/")


def _refuse(error: OSError) -> NoReturn:
    raise SourceError(f"{error.filename} cannot be read ({error.strerror}). Fix it, or remove it.") from None
