"""The URLs of a sitemap, as a diff sees them: a URL list and some counts for each file."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from sitecanon.diff.changes import ListPair
from sitecanon.manifest import Release, Shard

Part = tuple[str, str]
"""A section and a locale."""
Fetch = Callable[[list[str]], dict[str, Path]]
"""Gives local files for the names of URL lists."""

_FILES_AT_ONCE = 6


@dataclass(frozen=True)
class UrlFile:
    """One sitemap file."""

    url_list: str
    """The name of its URL list. Equal names mean equal lists."""
    origin: str
    place: tuple[str, int]
    """Its series and number. Most entries stay in the same place from one release to the next."""
    counts: Counter[Part]

    @classmethod
    def of(cls, shard: Shard) -> Self:
        counts = {(section, locale): urls for section in shard.counts for locale, urls in shard.counts[section].items()}
        return cls(shard.url_list, shard.origin, (shard.series, shard.number), Counter(counts))


@dataclass(frozen=True)
class UrlSet:
    origins: tuple[str, ...] = ()
    """The site's main origin comes first."""
    files: tuple[UrlFile, ...] = ()

    @classmethod
    def of(cls, release: Release | None) -> Self:
        return cls(release.origins, tuple(map(UrlFile.of, release.shards))) if release else cls()

    @property
    def url_lists(self) -> set[str]:
        return {file.url_list for file in self.files}

    @property
    def counts(self) -> Counter[Part]:
        total: Counter[Part] = Counter()
        for file in self.files:
            total.update(file.counts)
        return total

    @property
    def sections(self) -> dict[str, int]:
        total: Counter[str] = Counter()
        for (section, _), urls in self.counts.items():
            total[section] += urls
        return dict(total)

    def locales_on(self, origin: str) -> set[str]:
        return {locale for file in self.files if file.origin == origin for _, locale in file.counts}


def unshared_lists(old: UrlSet, new: UrlSet, fetch: Fetch) -> list[ListPair]:
    """Fetch the lists that only one side has, and pair them by their places.

    A sitemap lists a URL once, so a list that both sides have holds no change.
    """
    shared = old.url_lists & new.url_lists
    earlier = {(file.origin, file.place): file.url_list for file in old.files if file.url_list not in shared}
    later = {(file.origin, file.place): file.url_list for file in new.files if file.url_list not in shared}
    paths = fetch([*earlier.values(), *later.values()])
    places = sorted(earlier.keys() | later.keys())
    pairs: list[ListPair] = []
    for start in range(0, len(places), _FILES_AT_ONCE):
        batch = places[start : start + _FILES_AT_ONCE]
        earlier_paths = [paths[earlier[place]] for place in batch if place in earlier]
        later_paths = [paths[later[place]] for place in batch if place in later]
        pairs.append((earlier_paths, later_paths))
    return pairs
