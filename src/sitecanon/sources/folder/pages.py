"""Reading a folder's HTML files, each of which says by its own tags whether it is listed."""

import os
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from urllib.parse import quote

from sitecanon.errors import SourceError
from sitecanon.formats.html import PageTags, read_html
from sitecanon.formats.html_limits import TOO_LONG
from sitecanon.formats.robots import AgentRules
from sitecanon.progress import Progress
from sitecanon.sources.folder.files import INDEX, SUFFIX, folder_form, html_files, read_file, without_suffix
from sitecanon.sources.folder.hreflang import Links
from sitecanon.sources.folder.non_pages import Sign, find_non_pages, redirect_of, sign_in_content, signs_in_names
from sitecanon.urls.encoding import DELIMITERS, MARKS
from sitecanon.urls.listed import absolute_url


@dataclass(slots=True)
class HtmlFile:
    file: str
    url: str
    reason: str = ""
    """Why it is left out. Empty for a page that is listed."""
    detail: str = ""
    lastmod: str | None = None
    alternates: Links = ()
    names_itself: bool = False
    sign: Sign | None = None

    def leave_out(self, reason: str, detail: str) -> None:
        self.reason = reason
        self.detail = detail


@dataclass
class HtmlFileReader:
    folder: Path
    origin: str
    base_path: str
    clean_urls: bool
    exclusions: AgentRules
    now: datetime
    cut_short: list[str] = field(default_factory=list)
    """A clause about each file of which only the start was read."""
    _urls: set[str] = field(default_factory=set)
    _links: set[str] = field(default_factory=set)

    @property
    def root(self) -> str:
        return f"{self.origin}{self.base_path}/"

    def read_all(self, progress: Progress) -> list[HtmlFile]:
        """Read every HTML file, and give a reason for each that is not a page to list."""
        pages = [HtmlFile(file, self._url(file)) for file in html_files(self.folder)]
        if not pages:
            raise SourceError(f"{self.folder} holds no HTML file. Name the folder that the site is built into.")
        self._urls = {page.url for page in pages}
        named_signs = signs_in_names([page.file for page in pages])
        for done, page in enumerate(pages, 1):
            page.sign = named_signs.get(page.file)
            self._read(page)
            progress("Reading pages", done, len(pages))
        self._leave_out_non_pages([page for page in pages if page.reason in ("", "canonical_elsewhere")])
        self._spell_as_linked([page for page in pages if not (page.reason or page.names_itself)])
        return pages

    def _url(self, file: str) -> str:
        path = quote(os.fsencode(file), safe=f"/{DELIMITERS}{MARKS}")
        url = INDEX.sub("", self.root + path)
        if self.clean_urls:
            url = without_suffix(url)
        return self._normalized(url)

    def _normalized(self, url: str) -> str:
        return absolute_url(url, self.origin) or url

    def _read(self, page: HtmlFile) -> None:
        """Read a file, and fill `page` in from its tags."""
        if self.exclusions.forbidding(page.url):
            page.leave_out("excluded", "--exclude matches it")
            return
        if page.sign == Sign.HOSTS_ERROR_PAGE:
            return
        content = read_file(self.folder / page.file)
        if not content:
            page.leave_out("empty_file", "it holds nothing")
            return
        tags = read_html(content, page.url, now=self.now, links=True, modified=True, noscript_refresh=True)
        if tags.excess not in (None, TOO_LONG):  # Googlebot reads no further than that either.
            self.cut_short.append(f"{self.folder / page.file} has {tags.excess}")
        page.sign = page.sign or sign_in_content(content, page.url, tags)
        if not page.sign:
            self._links.update(tags.links)
        redirect = redirect_of(content, page.url, tags)
        if redirect:
            page.leave_out("redirect", f"it refreshes to {redirect}")
        elif "noindex" in tags.robots:
            page.leave_out("noindex", "its robots tag says so")
        else:
            self._apply_canonicals(page, tags.canonicals)
            page.lastmod = tags.modified
            page.alternates = self._alternates(tags)

    def _apply_canonicals(self, page: HtmlFile, declared: list[str]) -> None:
        """Leave out a page whose canonical is another page. If it only respells the page's folder, use that URL."""
        canonicals = [url if url == page.url else self._normalized(url) for url in declared]
        other = next((url for url in canonicals if url != page.url), None)
        if other:
            is_respelled = len(set(declared)) == 1 and folder_form(other) == folder_form(page.url)
            if not is_respelled or other in self._urls:
                page.leave_out("canonical_elsewhere", other)
                return
            page.url = other
        page.names_itself = bool(declared)

    def _alternates(self, tags: PageTags) -> Links:
        """Give the code and the normalised URL of each of the page's alternates that has a valid URL."""
        links = []
        for alternate in tags.alternates:
            url = absolute_url(alternate.url, self.origin)
            if url:
                links.append((alternate.code, url))
        return tuple(links)

    def _leave_out_non_pages(self, pages: list[HtmlFile]) -> None:
        non_pages = find_non_pages({page.url: page.sign for page in pages}, self._links, self.root)
        for page in pages:
            if page.sign and page.url in non_pages:
                page.leave_out(*page.sign.value)

    def _spell_as_linked(self, pages: list[HtmlFile]) -> None:
        """Leave `.html` out of the URLs of pages that have no canonical, if the site's own links mostly do."""
        # A link to /blog means blog/index.html, if there is one.
        named = [page for page in pages if SUFFIX.search(page.url) and f"{without_suffix(page.url)}/" not in self._urls]
        if not named:
            return
        linked = {self._normalized(link.partition("?")[0]) for link in self._links if link.startswith(self.root)}
        as_files = sum(page.url in linked for page in named)
        as_clean = sum(without_suffix(page.url) in linked for page in named)
        if as_clean > as_files:
            for page in named:
                page.url = without_suffix(page.url)
