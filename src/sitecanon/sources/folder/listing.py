"""From a folder to its listing: read the pages, apply the host's rules, and join their hreflang sets."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from sitecanon.errors import SourceError
from sitecanon.formats.robots import AgentRules, path_and_query
from sitecanon.formats.sitemap.links import link_xml
from sitecanon.formats.tables.spool import spooled
from sitecanon.progress import Progress
from sitecanon.scratch import Scratch
from sitecanon.sources.folder.canonicals import Canonical, CanonicalFaults
from sitecanon.sources.folder.git import reading_commit_times
from sitecanon.sources.folder.host_rules import HostRules
from sitecanon.sources.folder.hreflang import Links, joined_sets
from sitecanon.sources.folder.pages import HtmlFile, HtmlFileReader
from sitecanon.sources.listing import EXCLUSION_DETAIL, EXCLUSION_REASON, EXTENSIONS, Listing, Rejection
from sitecanon.urls.cells import CellError
from sitecanon.urls.encoding import encode_url
from sitecanon.urls.times import Calendar

_GENERATED_COLUMNS = (EXTENSIONS, EXCLUSION_REASON, EXCLUSION_DETAIL)


@dataclass
class HtmlFolder:
    reader: HtmlFileReader
    dates_from_git: bool
    calendar: Calendar
    scratch: Scratch
    progress: Progress
    _warnings: list[str] = field(default_factory=list)
    _holds: list[str] = field(default_factory=list)

    @contextmanager
    def opened(self) -> Iterator[Listing]:
        """Read every page, and yield the listing of their URLs, with the reason for each that is left out."""
        pages = self._read_with_commit_times() if self.dates_from_git else self.reader.read_all(self.progress)
        cut_short = self.reader.cut_short
        if cut_short:
            self._warnings.append(f"Only the start of some pages was read ({len(cut_short):,}). {cut_short[0]}.")
        rejections = [*self._reject_faulty_canonicals(pages), *self._reject_empty_files(pages)]
        for rejection in rejections:
            self._warnings.append(f"{self._folder}: pages are left out ({rejection.rows:,}). They {rejection.cause}")
        host_rules = HostRules(self._folder, self.reader.now, self._warnings, self._holds)
        host_rules.apply(pages, is_hosts_root=not self.reader.base_path)
        self._drop_ambiguous_dates(pages)
        self._holds += _missed_exclusions(pages, self.reader.exclusions)
        alternates = {page.url: page.alternates for page in pages if not page.reason}
        hreflang_sets = joined_sets(alternates, self.reader.root, self._warnings)
        namespaces = frozenset(["xhtml"] if hreflang_sets else [])
        rows = (_row(page, hreflang_sets.get(page.url, ())) for page in pages)
        with spooled(rows, str(self._folder), self.scratch) as spool:
            yield Listing(spool, _GENERATED_COLUMNS, namespaces, self._warnings, rejections, self._holds)

    @property
    def _folder(self) -> Path:
        return self.reader.folder

    def _read_with_commit_times(self) -> list[HtmlFile]:
        """Read the pages while git reads its log, and give each the time of its last commit."""
        with reading_commit_times(self._folder, self.scratch) as wait_for_times:
            pages = self.reader.read_all(self.progress)
            times = wait_for_times()
        for page in pages:
            page.lastmod = times.get(os.path.realpath(self._folder / page.file))
        if not any(page.lastmod for page in pages):
            raise SourceError(
                f"--lastmod git: git tracks none of the HTML files in {self._folder}. If a generator writes them,"
                " leave --lastmod out, and have the theme write each page's article:modified_time."
            )
        return pages

    def _drop_ambiguous_dates(self, pages: list[HtmlFile]) -> None:
        """Take away the dates that could be day first or month first, which in a list would stop the build."""
        ambiguous = []
        for page in pages:
            try:
                if page.lastmod:
                    self.calendar.read(page.lastmod, "lastmod")
            except CellError:
                ambiguous.append(f"{page.file} ({page.lastmod})")
                page.lastmod = None
        if ambiguous:
            self._warnings.append(
                f"Pages get no lastmod, because their date could be day first or month first ({len(ambiguous):,}),"
                f" such as {ambiguous[0]}. Write it as 2025-03-04, or pass --date-order."
            )

    def _reject_faulty_canonicals(self, pages: list[HtmlFile]) -> list[Rejection]:
        """Count the pages lost to a faulty canonical, by cause. Add to `holds` if the home page's leads nowhere."""
        canonicals = [
            Canonical(page.file, page.url, page.detail) for page in pages if page.reason == "canonical_elsewhere"
        ]
        is_confirmed = any(page.names_itself for page in pages)
        faults = CanonicalFaults(self._folder, self.reader.root, {page.url for page in pages}, is_confirmed)
        self._holds += faults.home_page_holds(canonicals)
        return faults.rejections(canonicals, listed=sum(not page.reason for page in pages))

    def _reject_empty_files(self, pages: list[HtmlFile]) -> list[Rejection]:
        """Count the empty files as one rejection, and add to `holds` if the home page is one of them."""
        empty = {page.url: page.file for page in pages if page.reason == "empty_file"}
        home = empty.get(self.reader.root)
        if home:
            self._holds.append(f"{self._folder / home} is empty. Check what wrote it, or remove it.")
        if not empty:
            return []
        return [Rejection(len(empty), f"are empty files, such as {min(empty.values())}. Check what wrote them.")]


def _missed_exclusions(pages: list[HtmlFile], exclusions: AgentRules) -> Iterator[str]:
    """Give a reason not to publish for each pattern that matches no URL, and was meant for a listed file."""
    for rule in exclusions.rules:
        if rule.pattern.startswith(("*", "/*")) or any(rule.matches(path_and_query(page.url)) for page in pages):
            continue
        meant = next((page for page in pages if not page.reason and rule.matches(encode_url(f"/{page.file}"))), None)
        if meant:
            yield (
                f"--exclude {rule.pattern} matches no URL, so {meant.file} would be listed."
                f" Write the pattern for its URL's path, {path_and_query(meant.url)}."
            )


def _row(page: HtmlFile, alternates: Links) -> dict[str, str | None]:
    return {
        "url": page.url,
        "lastmod": page.lastmod,
        EXTENSIONS: "".join(link_xml(*link) for link in alternates),
        EXCLUSION_REASON: page.reason,
        EXCLUSION_DETAIL: f"{page.file}: {page.detail}" if page.detail else "",
    }
