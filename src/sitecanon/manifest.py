"""What a release holds, and the format in which that is stored."""

import json
from collections import Counter
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from sitecanon.errors import PublishError

FORMAT = 1

Key = tuple[float | None, str, str]
"""An entry's place in its series: the `order` value as a number (None sorts last), as text, and the path."""

URL_LIST_COLUMNS = ("loc", "lastmod", "extras", "section", "locale")
"""Each shard has a Parquet list of its entries, all text. `lastmod` may be null; `locale` is empty on a site
without locales; `extras` is a digest of the entry's alternates and extensions, or null."""


@dataclass(frozen=True)
class Shard:
    """One sitemap file."""

    path: str
    """Its URL path, such as `/sitemap-posts-1.xml.gz`."""
    series: str
    """The file name pattern with section and locale filled in. A series' shards share one key order."""
    number: int
    start: Key | None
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
    def urls(self) -> int:
        return sum(sum(locales.values()) for locales in self.counts.values())


@dataclass(frozen=True)
class Release:
    """An index and the files that it names."""

    created: str
    origin: str
    index_path: str
    index_xml: str
    layout: str
    """The settings that decide how shards are cut. Key ranges carry over only while it stays the same."""
    shards: tuple[Shard, ...]
    id: str = ""
    """Given when it is published."""

    @property
    def urls(self) -> int:
        return sum(shard.urls for shard in self.shards)

    @property
    def counts(self) -> Counter[tuple[str, str]]:
        """URLs by section and locale."""
        total: Counter[tuple[str, str]] = Counter()
        for shard in self.shards:
            for section, locales in shard.counts.items():
                total.update({(section, locale): urls for locale, urls in locales.items()})
        return total

    @property
    def sections(self) -> dict[str, int]:
        total: Counter[str] = Counter()
        for (section, _), urls in self.counts.items():
            total[section] += urls
        return dict(total)

    def dumps(self) -> bytes:
        return json.dumps({"format": FORMAT, **asdict(self)}, indent=1).encode()

    @classmethod
    def loads(cls, stored: bytes, place: str) -> "Release":
        try:
            fields = json.loads(stored)
            if (found := fields.pop("format")) != FORMAT:
                raise PublishError(f"{place} has format {found}, and this sitecanon reads {FORMAT}. Upgrade sitecanon.")
            shards = [Shard(**shard) for shard in fields.pop("shards")]
            keyed = (replace(s, start=s.start and (s.start[0], s.start[1], s.start[2])) for s in shards)
            return cls(**fields, shards=tuple(keyed))
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise PublishError(f"{place} is damaged ({error}). Restore it from a backup.") from error


@dataclass(frozen=True)
class Draft:
    """A release that is built but not yet published.

    `folder` holds, for each shard that the store lacks, the file named by its `digest` and the list named by its
    `url_list`. Every other shard is one of the previous release's, with the same `digest` and `url_list`.
    """

    release: Release
    folder: Path


@dataclass(frozen=True)
class Built:
    """A draft, and what the builder has to say about it."""

    draft: Draft
    excluded: dict[str, int]
    """Rows left out, by reason."""
    warnings: list[str]
