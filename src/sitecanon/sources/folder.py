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
from sitecanon.formats.html import PageTags, read_html
from sitecanon.formats.html_limits import MAX_BYTES, TOO_LONG
from sitecanon.formats.robots import AgentRules, RobotsTxt, read_robots
from sitecanon.formats.tables.spool import spooled
from sitecanon.progress import Progress, quiet
from sitecanon.scratch import Scratch
from sitecanon.sources.folder_canonicals import INDEX, SUFFIX, Canonical, CanonicalFaults, folder_form
from sitecanon.sources.folder_links import Links, joined_sets
from sitecanon.sources.listing import EXCLUSION_DETAIL, EXCLUSION_REASON, EXTENSIONS, Listing, Rejection, link_xml
from sitecanon.urls.encoding import DELIMITERS, MARKS
from sitecanon.urls.listed import absolute_url

# Hugo writes one for each language, and Gatsby and Next.js also write 404/index.html.
_ERROR_PAGE = re.compile(r"(?:.*/)?404\.html?|404/index\.html")
_OWNERSHIP_PROOF = b"google-site-verification:"
_MAX_NESTED_LINKS = 3  # Folders that all link to each other have more paths than could be walked.


@dataclass(slots=True)
class _HtmlFile:
    file: str
    url: str
    reason: str = ""
    detail: str = ""
    lastmod: str | None = None
    links: Links = ()
    names_itself: bool = False


@dataclass
class HtmlFolder:
    folder: Path
    origin: str
    base_path: str
    clean_urls: bool
    exclusions: AgentRules
    now: datetime
    progress: Progress = quiet
    warnings: list[str] = field(default_factory=list)
    holds: list[str] = field(default_factory=list)
    _cut_short: list[str] = field(default_factory=list)

    @contextmanager
    def opened(self, scratch: Scratch) -> Iterator[Listing]:
        """Read every page, and yield the listing of their URLs, with the reason for each that is left out."""
        urls = {file: self._url(file) for file in self._files()}
        if not urls:
            raise SourceError(f"{self.folder} holds no HTML file. Name the folder that the site is built into.")
        taken = set(urls.values())
        pages: list[_HtmlFile] = []
        for file, url in urls.items():
            pages.append(self._read_page(file, url, taken))
            self.progress("Reading pages", len(pages), len(urls))
        if self._cut_short:
            self.warnings.append(
                f"Only the start of some pages was read ({len(self._cut_short):,}). {self._cut_short[0]}."
            )
        rejections = [*self._reject_faulty_canonicals(pages), *self._reject_empty_files(pages)]
        for rejection in rejections:
            self.warnings.append(f"{self.folder}: pages are left out ({rejection.rows:,}). They {rejection.cause}")
        self._leave_out_disallowed([page for page in pages if not page.reason])
        hreflang_sets = joined_sets(
            {page.url: page.links for page in pages if not page.reason}, self._root, self.warnings
        )
        rows = (
            {
                "url": page.url,
                "lastmod": page.lastmod,
                EXTENSIONS: "".join(link_xml(*link) for link in hreflang_sets.get(page.url, ())),
                EXCLUSION_REASON: page.reason,
                EXCLUSION_DETAIL: f"{page.file}: {page.detail}" if page.detail else "",
            }
            for page in pages
        )
        with spooled(rows, str(self.folder), scratch) as spool:
            namespaces = frozenset(["xhtml"] if hreflang_sets else [])
            yield Listing(
                spool,
                (EXTENSIONS, EXCLUSION_REASON, EXCLUSION_DETAIL),
                namespaces,
                self.warnings,
                rejections,
                self.holds,
            )

    @property
    def _root(self) -> str:
        return f"{self.origin}{self.base_path}/"

    def _files(self) -> Iterator[str]:
        """List the HTML files as a web server finds them, through symbolic links too."""
        for parent, folders, names in os.walk(self.folder, onerror=_refuse, followlinks=True):
            place = Path(parent).relative_to(self.folder)
            folders[:] = sorted(name for name in folders if name[0] != "." and not self._is_loop(place / name))
            yield from ((place / name).as_posix() for name in sorted(names) if name[0] != "." and SUFFIX.search(name))

    def _is_loop(self, place: Path) -> bool:
        """Tell whether the folder at `place` is a link back to a folder that leads to it. Refuse too many links."""
        link = self.folder / place
        if not link.is_symlink():
            return False
        links_above = sum((self.folder / parent).is_symlink() for parent in place.parents[:-1])
        if links_above >= _MAX_NESTED_LINKS:
            raise SourceError(f"{link} lies behind {_MAX_NESTED_LINKS} other symbolic links. Replace one with a copy.")
        target = link.resolve()
        return any((self.folder / parent).resolve().is_relative_to(target) for parent in place.parents)

    def _url(self, file: str) -> str:
        path = quote(os.fsencode(file), safe=f"/{DELIMITERS}{MARKS}")
        url = INDEX.sub("", self._root + path)
        if self.clean_urls:
            url = SUFFIX.sub("", url)
        return self._normalized(url)

    def _normalized(self, url: str) -> str:
        return absolute_url(url, self.origin) or url

    def _read_page(self, file: str, url: str, taken: set[str]) -> _HtmlFile:
        """Read a file, and decide from its tags whether it is listed. `taken` holds the URLs of all the files."""
        if self.exclusions.forbidding(url):
            return _HtmlFile(file, url, "excluded", "--exclude matches it")
        try:
            with (self.folder / file).open("rb") as stream:
                content = stream.read(min(os.fstat(stream.fileno()).st_size, MAX_BYTES) + 1)
        except OSError as error:
            _refuse(error)
        if _ERROR_PAGE.fullmatch(file) or content.startswith(_OWNERSHIP_PROOF):
            return _HtmlFile(file, url, "not_found", "it is not one of the site's pages")
        if not content:
            return _HtmlFile(file, url, "empty_file", "it holds nothing")
        tags = read_html(content, url, now=self.now)
        if tags.excess not in (None, TOO_LONG):  # Googlebot reads no further than that either.
            self._cut_short.append(f"{self.folder / file} has {tags.excess}")
        if tags.refresh:
            return _HtmlFile(file, url, "redirect", f"it refreshes to {tags.refresh.url}")
        if "noindex" in tags.robots:
            return _HtmlFile(file, url, "noindex", "its robots tag says so")
        for declared in tags.canonicals:
            if declared == url:
                continue
            canonical = self._normalized(declared)
            if canonical == url:
                continue
            # The page knows how its host spells a folder's URL.
            if len(set(tags.canonicals)) > 1 or folder_form(canonical) != folder_form(url) or canonical in taken:
                return _HtmlFile(file, url, "canonical_elsewhere", canonical)
            url = canonical
        return _HtmlFile(
            file, url, lastmod=tags.modified, links=self._hreflang_links(tags), names_itself=bool(tags.canonicals)
        )

    def _hreflang_links(self, tags: PageTags) -> Links:
        """Give the code and the normalised URL of each of the page's alternates that has a valid URL."""
        links = []
        for alternate in tags.alternates:
            url = absolute_url(alternate.url, self.origin)
            if url:
                links.append((alternate.code, url))
        return tuple(links)

    def _leave_out_disallowed(self, pages: list[_HtmlFile]) -> None:
        """Mark the pages that the folder's robots.txt forbids as excluded. If that is all of them, add to `holds`."""
        file = self.folder / "robots.txt"
        if self.base_path or not file.is_file():  # Only a host's root counts.
            return
        rules = RobotsTxt(read_robots(file)).rules_for()
        for page in pages:
            rule = rules.forbidding(page.url)
            if rule:
                page.reason = "disallowed"
                page.detail = f"robots.txt forbids it ({rule})"
        if pages and all(page.reason for page in pages):
            self.holds.append(f"{file} forbids every page ({rules.forbidding(pages[0].url)}). Remove that rule.")

    def _reject_faulty_canonicals(self, pages: list[_HtmlFile]) -> list[Rejection]:
        """Count the pages lost to a faulty canonical, by cause. Add to `holds` if the home page's leads nowhere."""
        canonicals = [
            Canonical(page.file, page.url, page.detail) for page in pages if page.reason == "canonical_elsewhere"
        ]
        is_confirmed = any(page.names_itself for page in pages)
        faults = CanonicalFaults(self.folder, self._root, {page.url for page in pages}, is_confirmed)
        self.holds += faults.home_page_holds(canonicals)
        return faults.rejections(canonicals, listed=sum(not page.reason for page in pages))

    def _reject_empty_files(self, pages: list[_HtmlFile]) -> list[Rejection]:
        """Count the empty files as one rejection, and add to `holds` if the home page is one of them."""
        empty = {page.url: page.file for page in pages if page.reason == "empty_file"}
        if self._root in empty:
            self.holds.append(f"{self.folder / empty[self._root]} is empty. Check what wrote it, or remove it.")
        if not empty:
            return []
        return [Rejection(len(empty), f"are empty files, such as {min(empty.values())}. Check what wrote them.")]


def _refuse(error: OSError) -> NoReturn:
    raise SourceError(f"{error.filename} cannot be read ({error.strerror}). Fix it, or remove it.") from None
