"""What a release holds, and what passes between the renderer and the publisher."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from urllib.parse import urlsplit

from sitecanon.errors import PublishError

ROBOTS_PATH = "/robots.txt"
ROBOTS_MARK = "# Written by sitecanon.\n"
"""The first line of every robots.txt that sitecanon writes, by which `--into` knows its own."""
SHARD_VARIABLE = re.compile(r"\{(section|locale|n|hash)\}")

SortKey = tuple[float | None, str, str]
"""An entry's place in its series: the `order` value as a number (None sorts last), as text, and the path."""

URL_LIST_COLUMNS = ("loc", "lastmod", "extras", "section", "locale")
"""Each shard has a Parquet list of its entries, all text. `lastmod` may be null; `locale` is empty on a site
without locales; `extras` is a digest of the entry's alternates and extensions, or null."""


@dataclass(frozen=True)
class Shard:
    """One sitemap file."""

    origin: str
    path: str
    """Its URL path with the base path, such as `/sitemap-posts-1.xml.gz`."""
    series: str
    """The file name pattern with section and locale filled in. A series' shards share one key order."""
    number: int
    start: SortKey | None
    """The lowest key of its range, or None for the first of a series."""
    content: str
    """SHA-256 of the XML before compression."""
    digest: str
    """SHA-256 of the file as served."""
    size: int
    """Bytes as served."""
    url_list: str
    """The file name of its Parquet list. Equal names mean equal lists."""
    changed: str
    """When its content last changed: the `lastmod` of the index."""
    counts: dict[str, dict[str, int]]
    """URLs by section, then by locale."""

    @property
    def address(self) -> str:
        """Its host's name and its URL path, such as `www.example.com/sitemap-posts-1.xml`."""
        return host_name(self.origin) + self.path

    @property
    def urls(self) -> int:
        return sum(sum(locales.values()) for locales in self.counts.values())


@dataclass(frozen=True)
class Host:
    """What one origin serves besides its shards."""

    origin: str
    index_xml: str
    """The text of its index. It is empty for a host that has no file to name, which then gets no index."""
    robots_txt: str | None = None
    included: tuple[str, ...] = ()
    """The URLs of other people's sitemap files that the index names."""

    @property
    def name(self) -> str:
        return host_name(self.origin)


@dataclass(frozen=True)
class Release:
    """For each host, an index and the files that it names."""

    created: str
    hosts: tuple[Host, ...]
    """The site's hosts. That of `site.origin` comes first."""
    index_path: str
    """The URL path of every host's index, with the base path."""
    layout: str
    """The settings that decide how shards are cut. SortKey ranges carry over only while it stays the same."""
    shards: tuple[Shard, ...]
    base_path: str = ""
    closed: bool = False
    """Whether its robots.txt files forbid everything."""
    id: str = ""
    """The release's name, given when it is published."""

    @property
    def origin(self) -> str:
        return self.hosts[0].origin

    @property
    def origins(self) -> tuple[str, ...]:
        return tuple(host.origin for host in self.hosts)

    @property
    def index_xml(self) -> str:
        return self.hosts[0].index_xml

    @property
    def subfolders(self) -> list[str]:
        return subfolders_of([self.index_path, *(shard.path for shard in self.shards)], self.base_path)

    @property
    def entry_files(self) -> dict[str, bytes]:
        """The indexes and robots.txt files, by address: their host's name and their URL path."""
        indexes = {host.name + self.index_path: host.index_xml for host in self.hosts}
        robots = {host.name + ROBOTS_PATH: host.robots_txt for host in self.hosts}
        return {address: text.encode() for address, text in (indexes | robots).items() if text}

    @property
    def digests(self) -> dict[str, str]:
        """The SHA-256 of every file that it serves, by address."""
        entry_files = {address: sha256(data).hexdigest() for address, data in self.entry_files.items()}
        return {shard.address: shard.digest for shard in self.shards} | entry_files

    def shards_of(self, origin: str) -> list[Shard]:
        return [shard for shard in self.shards if shard.origin == origin]

    @property
    def urls(self) -> int:
        return sum(shard.urls for shard in self.shards)


class DamagedError(PublishError):
    """A stored record is missing, or is not what was written."""

    def __init__(self, place: str, cause: str | None) -> None:
        super().__init__(place, cause)

    def __str__(self) -> str:
        place, cause = self.args
        return f"{place} is damaged ({cause})." if cause else f"{place} is missing."


def subfolders_of(paths: Iterable[str], base_path: str) -> list[str]:
    """List the folders of some URL paths, but for the site's own."""
    return sorted({path.rpartition("/")[0] for path in paths} - {base_path})


def host_name(origin: str) -> str:
    """Name an origin's folder under `hosts/`. Origins are already lower-case punycode."""
    return (urlsplit(origin).hostname or "").rstrip(".")


@dataclass(frozen=True)
class Carryover:
    """What a build takes over from the live sitemap, so that a file that has not changed stays as it is."""

    dates: Mapping[str, str] = field(default_factory=dict)
    """When each live file last changed, by its `content`."""
    subfolders: Sequence[str] = ()
    """The folders below the base path that hold live files."""
    shards: Sequence[Shard] = ()
    """The live shards, where a store has kept them."""
    layout: str = ""
    """The live release's `layout`."""
    is_stored: Callable[[Shard], bool] = lambda shard: False
    """Tells whether the store has one of `shards` intact."""


@dataclass(frozen=True)
class Draft:
    """A release that is built but not yet published.

    `folder` holds, for each shard that the store lacks, the file named by its `digest` and the list named by its
    `url_list`. Every other shard is one of the previous release's, with the same `digest` and `url_list`.
    """

    release: Release
    folder: Path
    excluded: dict[str, int]
    """Rows left out, by reason."""
    warnings: list[str]
    holds: list[str]
    """Reasons not to publish it, as whole sentences that end with the fix. No flag overrides them."""


def shard_regex(pattern: str, section: str = "[^/]+?", locale: str = "[^/]+?") -> str:
    """Write a regex for the names that a pattern such as `sitemap.files` gives, with `.gz` or without.

    It has one group for each variable, in the pattern's order. `section` and `locale` are the regexes of those two.
    """
    variables = {"section": section, "locale": locale, "n": "[0-9]+", "hash": "[0-9a-f]{12}"}
    # Literal text and the names of variables alternate.
    pieces = SHARD_VARIABLE.split(pattern.removesuffix(".gz"))
    parts = (f"({variables[piece]})" if position % 2 else re.escape(piece) for position, piece in enumerate(pieces))
    return "".join(parts) + r"(?:\.gz)?"
