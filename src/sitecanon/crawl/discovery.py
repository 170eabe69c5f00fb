"""From what the user named to every sitemap of the set, read into the facts."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from io import BufferedReader
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from sitecanon.crawl.facts import Facts, Place
from sitecanon.crawl.sitemap_loader import SitemapLoader
from sitecanon.errors import RuleError
from sitecanon.formats.sitemap import limits
from sitecanon.formats.sitemap.folders import children_beside, find_sitemaps
from sitecanon.formats.sitemap.link_sets import LinkSets
from sitecanon.formats.sitemap.reader import SitemapReader, as_stream
from sitecanon.machine import thread_count
from sitecanon.progress import Progress
from sitecanon.urls.keys import folder_of, resolved, root_of, url_key

if TYPE_CHECKING:
    from sitecanon.crawl.server import Server

_CONTENT_HASH = re.compile("(?<![0-9a-f])[0-9a-f]{12}(?![0-9a-f])")
"""A file that is named after its content is kept on purpose once the index has moved on."""
_DEFAULT_THREADS = 4

Target = Path | str
"""A local file or folder, or a URL."""


def as_target(name: str | PathLike[str]) -> Target:
    return name if isinstance(name, str) and name.lower().startswith(("http://", "https://")) else Path(name)


@dataclass(eq=False)
class Sitemap:
    """One file of the set."""

    file: int
    source: Target
    named_folder: Path | None = None
    """The folder that the user named, if the file was found in one."""
    public_url: str | None = None
    declared_by: str | None = None
    """The root of the host whose robots.txt led to it."""
    named_at: list[tuple[Place, str]] = field(default_factory=list)
    """Each index entry that names it, with its loc."""
    first_root: str | None = None
    """The origin, with a slash, of its first absolute URL."""
    columns: dict[str, object] = field(default_factory=dict)
    """What reading it gave for its row of `sitemaps`. Empty if it could not be opened."""

    @property
    def scope(self) -> str | None:
        """The prefix that its URLs should have. Without a public URL, it can only be asked to keep to one host."""
        if not self.public_url:
            return self.first_root
        if self.declared_by and not self.public_url.startswith(self.declared_by):
            return self.declared_by
        return folder_of(self.public_url)


@dataclass
class Discovery:
    facts: Facts
    server: "Server | None"
    """None where no target is a URL."""
    threads: int | None
    progress: Progress
    with_extensions: bool = False
    with_media: bool = False
    _link_sets: LinkSets = field(default_factory=LinkSets)
    _known: dict[Target, Sitemap] = field(default_factory=dict)
    _waiting: list[Sitemap] = field(default_factory=list)
    _done: int = 0
    _skipped: int = 0

    def read(self, targets: Sequence[Target], optional: bool = False) -> list[Sitemap]:
        """Read every sitemap that the targets lead to, and give those that could be opened.

        With `optional`, a site need not have a sitemap.
        """
        loose_files = [(file, Path(target)) for target in targets for file in self._add_target(target, optional)]
        self._read_waiting()
        self._add_loose_files(loose_files)
        self._read_waiting()
        if self._skipped:
            self.facts.record("skipped_sitemaps", files=self._skipped)
        opened = [sitemap for sitemap in self._known.values() if sitemap.columns]
        for sitemap in opened:
            self.facts.record("sitemaps", file=sitemap.file, scope=sitemap.scope, **sitemap.columns)
        return opened

    def _add_target(self, target: Target, optional: bool) -> list[Path]:
        """Queue a target's sitemaps. Gives a folder's other files, which wait until its indexes have claimed theirs."""
        if isinstance(target, str):
            self._add_url(target, optional)
            return []
        if not target.exists():
            raise RuleError(f"{target} does not exist. Name a file or folder, or a URL that starts with https://.")
        if not target.is_dir():
            self._add(target)
            return []
        indexes, others = find_sitemaps(target)
        if not indexes and not others:
            raise RuleError(f"{target} holds no sitemap. Name the files, or the folder that the site is built into.")
        for index in indexes:
            self._add(index, target)
        return others

    def _add_url(self, target: str, optional: bool) -> None:
        """Queue the sitemap at a URL or, for a site's URL, the sitemaps that its robots.txt leads to."""
        from sitecanon.crawl.declarations import sitemaps_at  # Only now, because aiohttp is slow to import.

        assert self.server
        for url, declared_by in sitemaps_at(self.server, target, optional):
            name = url if declared_by else url.partition("?")[0]  # A query that the user typed may hold a token.
            sitemap = self._add(url, name=name)
            if sitemap:
                sitemap.public_url = self.server.public_url(url)
                sitemap.declared_by = declared_by

    def _add_loose_files(self, files: Sequence[tuple[Path, Path]]) -> None:
        """Queue the files that no index has named. One in a folder with an index's files is recorded, and not read."""
        named = (sitemap.source for sitemap in self._known.values() if sitemap.named_at)
        indexed_folders = {source.parent for source in named if isinstance(source, Path)}
        for file, named_folder in files:
            compressed = file.with_name(file.name + ".gz")
            if file.resolve() in self._known or compressed.resolve() in self._known:
                continue
            if file.parent not in indexed_folders:
                self._add(file, named_folder)
            elif not _CONTENT_HASH.search(file.name):
                self.facts.record("unindexed_files", file=self.facts.add_file(str(file)))

    def _add(self, source: Target, named_folder: Path | None = None, name: str = "") -> Sitemap | None:
        """Queue a sitemap, unless it is known. None where the limit on files leaves no room for it."""
        identity = source.resolve() if isinstance(source, Path) else source
        if identity not in self._known:
            if len(self._known) >= limits.FILES:
                self._skipped += 1
                return None
            self._known[identity] = Sitemap(self.facts.add_file(name or str(source)), source, named_folder)
            self._waiting.append(self._known[identity])
        return self._known[identity]

    def _read_waiting(self) -> None:
        """Read the queued sitemaps in threads, and then those that their indexes name, level by level."""
        pool = ThreadPoolExecutor(self.threads or min(thread_count(), _DEFAULT_THREADS))
        try:
            for depth in range(1, limits.INDEX_DEPTH + 2):
                level = self._waiting
                self._waiting = []
                for sitemap, children in zip(level, pool.map(self._read_one, level), strict=True):
                    if children and depth <= limits.INDEX_DEPTH:
                        self._add_children(sitemap, children)
                    self._done += 1
                    self.progress("Reading sitemaps", self._done, len(self._known))
        finally:
            pool.shutdown(cancel_futures=True)

    def _read_one(self, sitemap: Sitemap) -> list[tuple[int, str]]:
        """Open and load one sitemap. Gives the line and the loc of each entry, if it is an index."""
        place, loc = sitemap.named_at[0] if sitemap.named_at else (Place(sitemap.file), None)
        if isinstance(sitemap.source, str):
            assert self.server
            body = self.server.download(sitemap.source, place, loc)
            return [] if body is None else self._load(sitemap, as_stream(body), or_table=False)
        try:
            with sitemap.source.open("rb") as stream:
                return self._load(sitemap, stream, or_table=not sitemap.named_at)
        except OSError as error:
            self._record_missing(place, loc, f"{sitemap.source}: {error.strerror}")
            return []

    def _load(self, sitemap: Sitemap, stream: BufferedReader, or_table: bool) -> list[tuple[int, str]]:
        """Load an open sitemap into the facts. Gives its children, as `_read_one` does."""
        reader = SitemapReader(stream, or_table=or_table)
        loader = SitemapLoader(self.facts, sitemap.file, self._link_sets, self.with_extensions, self.with_media)
        loader.load(reader)
        sitemap.first_root = loader.first_root
        sitemap.columns = {
            "is_index": reader.root == "sitemapindex",
            "is_table": reader.is_table,
            "is_whole": loader.is_whole,
            "entry_count": loader.entry_count,
            "bytes": reader.size,
        }
        return loader.children

    def _add_children(self, index: Sitemap, children: list[tuple[int, str]]) -> None:
        """Queue the sitemaps that an index names, and record those that are repeated or missing."""
        locs = [loc for _, loc in children]
        sources: dict[str, Path] | dict[str, str | None]
        if isinstance(index.source, Path):
            sources = children_beside(index.source, locs, index.named_folder)
            absence = "no such file is beside the index"
        else:
            sources = {loc: resolved(loc, index.source) for loc in locs}
            absence = "it has no URL"
        first_lines: dict[str, int] = {}
        for line, loc in children:
            if loc in first_lines:
                self.facts.record("index_links", file=index.file, line=line, loc=loc, repeats_line=first_lines[loc])
                continue
            first_lines[loc] = line
            source = sources.get(loc)
            if source:
                self._add_child(index, line, loc, source)
            else:
                self._record_missing(Place(index.file, line), loc, absence)

    def _add_child(self, index: Sitemap, line: int, loc: str, source: Target) -> None:
        """Queue one sitemap of an index, and record the link between them."""
        child = self._add(source, index.named_folder)
        if not child:
            return
        child.named_at.append((Place(index.file, line), loc))
        child.public_url = url_key(loc)
        child.declared_by = index.declared_by
        left_folder = _left_folder(index, child)
        self.facts.record("index_links", file=index.file, line=line, loc=loc, child=child.file, left_folder=left_folder)

    def _record_missing(self, place: Place, loc: str | None, reason: str) -> None:
        self.facts.record("fetch_failures", **place._asdict(), url=loc, cause="missing", reason=reason)


def _left_folder(index: Sitemap, child: Sitemap) -> str | None:
    """Give the index's folder if the child is on the same host but outside that folder."""
    if index.public_url and child.public_url:
        folder = folder_of(index.public_url)
        is_outside = child.public_url.startswith(root_of(folder)) and not child.public_url.startswith(folder)
        return folder if is_outside else None
    if isinstance(index.source, Path) and isinstance(child.source, Path):
        parent = index.source.parent
        is_inside = child.source.is_relative_to(parent) or child.source.resolve().is_relative_to(parent.resolve())
        return None if is_inside else f"{parent}/"
    return None
