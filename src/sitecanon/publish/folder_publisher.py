"""Publishing into a site's own folder. With no store, the sitemap that the folder holds is the live one."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from urllib.parse import urlsplit

from sitecanon.diff.sections import diff_sets
from sitecanon.diff.url_sets import Part, UrlFile, UrlSet
from sitecanon.errors import SourceError
from sitecanon.formats.sitemap.local import entries
from sitecanon.manifest import Carryover, Draft, Release, Shard, subfolders_of
from sitecanon.publish.dates import without_future_dates
from sitecanon.publish.guards import NoPreviousError, Predecessor
from sitecanon.publish.metrics import LiveCounts
from sitecanon.publish.peaks import Peak, dump_peaks, load_peaks
from sitecanon.publish.run import Run
from sitecanon.publish.stores.existing import ExistingFile, skipping_damage, write_url_list
from sitecanon.publish.stores.folder_switch import FolderSwitch
from sitecanon.publish.stores.site_folder import SiteFolder
from sitecanon.rules.schema.document import MAX_BYTES
from sitecanon.whole_files import read_start

_PEAKS = re.compile(rb"\n<!-- sitecanon peaks: (.*) -->\n\Z")


@dataclass(frozen=True)
class FolderPublisher:
    """Publishes straight into a site's `folder`, and keeps no release."""

    run: Run
    folder: SiteFolder

    @property
    def place(self) -> str:
        return str(self.folder.path)

    def web_root(self, origin: str | None = None) -> str:
        return self.place

    @contextmanager
    def lock(self) -> Iterator[Path]:
        lock = nullcontext() if self.run.dry_run else self.folder.lock()
        with lock, self.run.settings.scratch.folder() as work:
            yield work

    def read_live(self, work: Path) -> "LiveFolder":
        return LiveFolder(self.run, self.folder, self.folder.existing(self.run.warn), work)

    def notify(self) -> None:
        """Do nothing. Notification needs a store, so a build without one refuses `[notify]`."""


@dataclass(frozen=True)
class LiveFolder:
    """A locked site folder, and the `files` of the sitemap that it holds, whoever wrote them."""

    run: Run
    folder: SiteFolder
    files: list[ExistingFile]
    work: Path

    def require_previous(self) -> None:
        """Require a readable file of sitecanon's. A generator's own sitemap comes with every fresh copy of the site."""
        own_files = [sitemap.file for sitemap in self.files if self.folder.owns(sitemap.file)]
        if not any(map(_lists_urls, own_files)):
            raise NoPreviousError(str(self.folder.path), "readable sitemap that sitecanon wrote")

    def carryover(self) -> Carryover:
        dates = {file.content: file.changed for file in self.files if file.changed}
        if not dates or self.folder.partial_files():  # A killed run may have replaced files, but not their dates.
            return Carryover()
        paths = [self.folder.base_path + self.folder.index, *(urlsplit(file.url).path for file in self.files)]
        return Carryover(without_future_dates(dates, self.run.now), subfolders_of(paths, self.folder.base_path))

    def admit(self, release: Release) -> None:
        """Raise if the release has several hosts, or clashes with one of the site's own files or its robots.txt."""
        self.folder.admit(release, self.files, self.run.warn)
        self.folder.admit_robots(release)

    def compare(self, draft: Draft) -> Predecessor:
        """Refuse a draft as `admit` does, or compare it with the folder's sitemap, whose counts the run records."""
        self.admit(draft.release)
        old = self._write_url_lists(draft)
        # Another tool's alternates and extensions have no digest that a release's could be compared with.
        changes = diff_sets(
            old,
            UrlSet.of(draft.release),
            lambda names: {name: draft.folder / name for name in names},
            self.run.settings.scratch,
            with_extras=False,
        )
        if not old.files:
            return Predecessor(old, changes)
        dates = [file.changed for file in self.files if file.changed]
        last_change = max(dates, key=datetime.fromisoformat, default=None)
        self.run.live_counts = LiveCounts(last_change, old.sections)
        # A generator's own sitemap comes with every fresh copy of the site, and does not show that the site is open.
        is_foreign = self.folder.is_foreign(self.files)
        is_open = not (is_foreign or self.folder.is_closed())
        return Predecessor(old, changes, self._peaks(), is_open, is_foreign=is_foreign)

    def switch(self, draft: Draft, peaks: list[Peak]) -> None:
        release = _with_peaks(draft.release, peaks)
        has_changed = self.write(release, lambda shard: draft.folder / shard.digest)
        self.run.note_live(release)
        self.run.note(outcome="published" if has_changed else "unchanged")

    def write(self, release: Release, file_of: Callable[[Shard], Path]) -> bool:
        """Make a release live in the folder, and tell whether anything had to be written."""
        switch = FolderSwitch(self.folder, self.files, self.run.now, self.run.settings.publish.grace, self.work)
        return switch.publish(release, file_of)

    def _write_url_lists(self, draft: Draft) -> UrlSet:
        """Write URL lists for the folder's files that differ from the draft's, and describe all the folder's URLs.

        The lists go into the draft's folder. A damaged file is left out, with a warning.
        """
        new = draft.release
        unchanged = {shard.content: UrlFile.of(shard) for shard in new.shards}
        # Where the files' names hold no section, all of them count as one.
        has_sections = any("{section}" in pattern for pattern in self.folder.patterns)
        only_section = None if has_sections else " and ".join(UrlSet.of(new).sections)
        url_files = []
        origins = []
        for file in self.files:
            if file.content in unchanged:
                url_file = unchanged[file.content]
                url_files.append(_in_one_section(url_file, only_section) if only_section else url_file)
                origins.append(new.origin)
            elif file.url not in new.hosts[0].included:
                with skipping_damage(self.run.warn):
                    section = self._section(file, only_section)
                    url_file, file_origins = write_url_list(file, new.origin, section, draft.folder)
                    if file_origins:
                        url_files.append(url_file)
                        origins += file_origins
        main_first = sorted(dict.fromkeys(origins), key=lambda origin: origin != new.origin)
        return UrlSet(tuple(main_first), tuple(url_files))

    def _section(self, existing: ExistingFile, only_section: str | None) -> str:
        """Name the section of a file's URLs. Another tool's file is a section of its own."""
        section = self.folder.section_of(existing.file) or only_section
        return section if section and self.folder.owns(existing.file) else existing.file.name

    def _peaks(self) -> list[Peak]:
        """Read the comment that `_with_peaks` left in the index."""
        index = self.folder.index_file
        comment = _PEAKS.search(read_start(index, MAX_BYTES)) if index.is_file() else None
        return load_peaks(comment[1]) if comment else []


def _lists_urls(file: Path) -> bool:
    """Tell whether a sitemap file has URLs, and can be read to its end."""
    try:
        return sum(1 for _ in entries(file)) > 0
    except SourceError:
        return False


def _with_peaks(release: Release, peaks: list[Peak]) -> Release:
    """End the index with the sections' recent sizes, as a comment, since the folder has no private file for them."""
    if not peaks:
        return release
    [host] = release.hosts
    record = dump_peaks(peaks).replace("--", r"\u002d\u002d")  # An XML comment cannot hold two hyphens in a row.
    index_xml = f"{host.index_xml}<!-- sitecanon peaks: {record} -->\n"
    return replace(release, hosts=(replace(host, index_xml=index_xml),))


def _in_one_section(file: UrlFile, section: str) -> UrlFile:
    counts: Counter[Part] = Counter()
    for (_, locale), urls in file.counts.items():
        counts[section, locale] += urls
    return replace(file, counts=counts)
