"""From what the user named to every sitemap of the set, read into the ledger."""

import re
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from io import BufferedReader, BytesIO
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from sitecanon.audit import limits
from sitecanon.audit.folders import sitemaps_in
from sitecanon.audit.ledger import NOWHERE, Place
from sitecanon.audit.reading.entries import EntryChecker, Setting
from sitecanon.audit.reading.file import read_sitemap
from sitecanon.errors import RuleError
from sitecanon.formats.sitemap.local import children_beside
from sitecanon.progress import Progress
from sitecanon.urls.keys import resolved, root_of, url_key

if TYPE_CHECKING:
    from sitecanon.crawl.server import Server

_CONTENT_HASH = re.compile("(?<![0-9a-f])[0-9a-f]{12}(?![0-9a-f])")
"""A file that is named after its content is kept on purpose once the index has moved on."""


def file_or_url(target: str | PathLike[str]) -> Path | str:
    return target if isinstance(target, str) and target.lower().startswith(("http://", "https://")) else Path(target)


@dataclass(eq=False)
class Sitemap:
    """One file of the set."""

    number: int
    source: Path | str
    """The file to open, or the URL to fetch."""
    root: Path | None = None
    """The folder that the user named."""
    address: str | None = None
    """Its public URL, where that is known."""
    vouched_by: str | None = None
    """The origin whose robots.txt led to it."""
    named_at: list[tuple[Place, str]] = field(default_factory=list)
    """Each index entry that names it, with the address as written there."""
    read: bool = False
    cut_short: bool = False
    """Whether a fault ended the reading."""
    is_index: bool = False
    first_origin: str | None = None

    @property
    def scope(self) -> str | None:
        """The prefix that its URLs should have. Without an address, it can only be asked to keep to one host."""
        if not self.address:
            return self.first_origin
        if self.vouched_by and not self.address.startswith(self.vouched_by):
            return self.vouched_by
        return self.address.partition("?")[0].rpartition("/")[0] + "/"


class Discovery:
    def __init__(self, setting: Setting, server: "Server | None", threads: int, progress: Progress) -> None:
        self._setting, self._ledger, self._server = setting, setting.ledger, server
        self._threads, self._progress = threads, progress
        self._known: dict[Path | str, Sitemap] = {}
        self._waiting: list[Sitemap] = []
        self._done = self._left_out = 0

    def read(self, targets: Sequence[Path | str], optional: bool = False) -> list[Sitemap]:
        """Give the files that could be opened. A `str` is a URL. With `optional`, a site need not have a sitemap."""
        others = [(path, target) for target in targets for path in self._add_target(target, optional)]
        self._read_waiting()
        indexed = {s.source.parent for s in self._known.values() if s.named_at and isinstance(s.source, Path)}
        for path, folder in others:
            if path.resolve() in self._known or path.with_name(path.name + ".gz").resolve() in self._known:
                continue
            if path.parent not in indexed:
                self._add(path, root=Path(folder))
            elif not _CONTENT_HASH.search(path.name):
                self._ledger.report("not-in-index", (self._ledger.number(str(path)), None))
        self._read_waiting()
        for sitemap in self._known.values():
            for place, address in sitemap.named_at if sitemap.is_index else ():
                detail = "itself" if place[0] == sitemap.number else self._ledger.files[sitemap.number]
                self._ledger.report("nested-index", place, address, detail)
        if self._left_out:
            self._ledger.report("too-many-files", NOWHERE, detail=f"{self._left_out:,}")
        return [sitemap for sitemap in self._known.values() if sitemap.read]

    def _add_target(self, target: Path | str, optional: bool) -> Iterable[Path]:
        """Gives a folder's other sitemaps, which wait until its indexes have claimed theirs."""
        if isinstance(target, str):
            from sitecanon.crawl.declarations import sitemaps_at  # Only now, because aiohttp is slow to import.

            assert self._server
            for url, vouched_by in sitemaps_at(self._server, target, optional):
                # A query that the user typed may hold a token.
                if sitemap := self._add(url, name=url if vouched_by else url.partition("?")[0]):
                    sitemap.address, sitemap.vouched_by = self._server.public_address(url), vouched_by
        elif target.is_dir():
            indexes, others = sitemaps_in(target)
            if not indexes and not others:
                raise RuleError(
                    f"{target} holds no sitemap. Name the files, or the folder that the site is built into."
                )
            for index in indexes:
                self._add(index, root=target)
            return others
        elif target.exists():
            self._add(target)
        else:
            raise RuleError(f"{target} does not exist. Name a file or folder, or a URL that starts with https://.")
        return ()

    def _add(self, source: Path | str, root: Path | None = None, name: str = "") -> Sitemap | None:
        identity = source.resolve() if isinstance(source, Path) else source
        if identity not in self._known:
            if len(self._known) >= limits.FILES:
                self._left_out += 1
                return None
            self._known[identity] = Sitemap(self._ledger.number(name or str(source)), source, root)
            self._waiting.append(self._known[identity])
        return self._known[identity]

    def _read_waiting(self) -> None:
        pool = ThreadPoolExecutor(self._threads)
        try:
            for depth in range(1, limits.INDEX_DEPTH + 2):
                level, self._waiting = self._waiting, []
                for sitemap, children in zip(level, pool.map(self._read_one, level), strict=True):
                    if children and depth <= limits.INDEX_DEPTH:  # Past that, nested-index has been reported.
                        self._add_children(sitemap, children)
                    self._done += 1
                    self._progress("Reading sitemaps", self._done, len(self._known))
        finally:
            pool.shutdown(cancel_futures=True)

    def _read_one(self, sitemap: Sitemap) -> list[tuple[int, str]]:
        entries = EntryChecker(self._setting, sitemap.number)
        place, address = sitemap.named_at[0] if sitemap.named_at else ((sitemap.number, None), None)
        if isinstance(sitemap.source, Path):
            try:
                with sitemap.source.open("rb") as stream:
                    sitemap.cut_short = not read_sitemap(stream, entries, or_table=not sitemap.named_at)
            except OSError as error:
                self._ledger.report("missing-sitemap", place, address, f"{sitemap.source}: {error.strerror}")
                return []
        else:
            assert self._server
            body = self._server.download(sitemap.source, place, address)
            if body is None:
                return []
            sitemap.cut_short = not read_sitemap(BufferedReader(BytesIO(body)), entries)
        sitemap.read, sitemap.is_index, sitemap.first_origin = True, entries.is_index, entries.origin
        return entries.children

    def _add_children(self, index: Sitemap, children: list[tuple[int, str]]) -> None:
        addresses = [address for _, address in children]
        files = children_beside(index.source, addresses, index.root) if isinstance(index.source, Path) else {}
        first_lines: dict[str, int] = {}
        for line, address in children:
            place = index.number, line
            if address in first_lines:
                first = f"{self._ledger.files[index.number]}:{first_lines[address]}"
                self._ledger.report("duplicate-url", place, address, first)
                continue
            first_lines[address] = line
            source = files.get(address) if isinstance(index.source, Path) else resolved(address, index.source)
            if not source:
                detail = "no such file is beside the index" if isinstance(index.source, Path) else "it has no URL"
                self._ledger.report("missing-sitemap", place, address, detail)
            elif child := self._add(source, index.root):
                child.named_at.append((place, address))
                child.address, child.vouched_by = url_key(address), index.vouched_by
                if folder := _folder_left(index, child):
                    self._ledger.report("out-of-scope", place, address, f"the sitemap is not under {folder}")


def _folder_left(index: Sitemap, child: Sitemap) -> str | None:
    """The index's folder, where the child is on the same host but outside it."""
    if index.address and child.address:
        folder = index.address.partition("?")[0].rpartition("/")[0] + "/"
        return folder if child.address.startswith(root_of(folder)) and not child.address.startswith(folder) else None
    if isinstance(index.source, Path) and isinstance(child.source, Path):
        inside = child.source.resolve().is_relative_to(index.source.parent.resolve())
        return None if inside or child.source.is_relative_to(index.source.parent) else f"{index.source.parent}/"
    return None
