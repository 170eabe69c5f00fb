"""How two sets of URLs differ, counted by section."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from sitecanon.diff.changes import define_changes, diff_database
from sitecanon.diff.url_sets import Fetch, Part, UrlSet, unshared_lists
from sitecanon.scratch import Scratch

_SAMPLES = 5

_TALLIES = f"SELECT kind, section, locale, count(*), min(loc, {_SAMPLES}) FROM changes GROUP BY ALL"

_LOST = """
WITH moves AS (SELECT unnest($old) AS old, unnest($new) AS new),
moved AS (
    SELECT section, locale, coalesce(new || substr(loc, length(old) + 1), loc) AS loc
    FROM earlier LEFT JOIN moves ON old = regexp_extract(loc, '^[^/]*//[^/]*')
)
SELECT section, locale, count(*) FROM moved ANTI JOIN later USING (loc) GROUP BY ALL
"""


@dataclass(frozen=True)
class SectionDiff:
    """How one section's URLs differ. A URL has changed when its `lastmod`, alternates or extensions have."""

    added: int = 0
    removed: int = 0
    changed: int = 0
    samples: dict[str, list[str]] = field(default_factory=dict)
    """The first few URLs under `added`, `removed` and `changed`."""


@dataclass(frozen=True)
class Diff:
    """How two releases differ. Sections that are the same in both are left out."""

    sections: dict[str, SectionDiff] = field(default_factory=dict)

    @property
    def added(self) -> int:
        return sum(section.added for section in self.sections.values())

    @property
    def removed(self) -> int:
        return sum(section.removed for section in self.sections.values())

    @property
    def changed(self) -> int:
        return sum(section.changed for section in self.sections.values())

    def as_dict(self) -> dict[str, Any]:
        return {"added": self.added, "removed": self.removed, "changed": self.changed, **asdict(self)}


@dataclass(frozen=True)
class DiffWithLosses:
    diff: Diff
    lost: Counter[Part]
    """The URLs that the later set lacks, even at an origin that replaced theirs."""


class _Tally(NamedTuple):
    kind: str
    section: str
    locale: str
    urls: int
    samples: list[str]


def diff_sets(old: UrlSet, new: UrlSet, fetch: Fetch, scratch: Scratch, with_extras: bool = True) -> DiffWithLosses:
    """Compare two sets URL by URL. Without `with_extras`, alternates and extensions are not compared."""
    if not old.files:
        return DiffWithLosses(_all_added(new, fetch), Counter())
    if old.url_lists == new.url_lists:
        return diff_counts(old, new)
    with diff_database(scratch) as database:
        define_changes(database, unshared_lists(old, new, fetch), with_extras)
        tallies = [_Tally(*row) for row in database.execute(_TALLIES).fetchall()]
        moves = _moved_origins(old, new)
        if moves:
            lost = database.execute(_LOST, {"old": list(moves), "new": list(moves.values())}).fetchall()
        else:
            lost = [(tally.section, tally.locale, tally.urls) for tally in tallies if tally.kind == "removed"]
    return DiffWithLosses(
        _diff_by_section(tallies), Counter({(section, locale): urls for section, locale, urls in lost})
    )


def diff_counts(old: UrlSet, new: UrlSet) -> DiffWithLosses:
    """Find the net differences from the counts alone, with no URL list."""
    net = {"added": new.counts - old.counts, "removed": old.counts - new.counts}
    tallies = [_Tally(kind, *part, urls, []) for kind, parts in net.items() for part, urls in parts.items()]
    return DiffWithLosses(_diff_by_section(tallies), net["removed"])


def _moved_origins(old: UrlSet, new: UrlSet) -> dict[str, str]:
    """Find the new origin that replaced each one that is gone: as the main origin, or by having its locales."""
    added = [origin for origin in new.origins if origin not in old.origins]
    moves: dict[str, str] = {}
    for gone in (origin for origin in old.origins if origin not in new.origins):
        heirs = [new.origins[0]] if gone == old.origins[0] and new.origins[0] in added else []
        heirs += [origin for origin in added if old.locales_on(gone) & new.locales_on(origin)]
        heir = next((origin for origin in heirs if origin not in moves.values()), None)
        if heir:
            moves[gone] = heir
    return moves


def _all_added(urls: UrlSet, fetch: Fetch) -> Diff:
    """Describe a first release, which needs no comparing. Each section's samples come from its first file."""
    import pyarrow.compute as pc
    import pyarrow.parquet as pq

    first_lists = {section: file.url_list for file in reversed(urls.files) for section, _ in file.counts}
    paths = fetch(list(first_lists.values()))
    tallies = []
    for section, total in urls.sections.items():
        entries = pq.ParquetFile(paths[first_lists[section]]).read(["loc", "section"])
        samples = entries["loc"].filter(pc.equal(entries["section"], section))[:_SAMPLES].to_pylist()
        tallies.append(_Tally("added", section, "", total, samples))
    return _diff_by_section(tallies)


def _diff_by_section(tallies: Iterable[_Tally]) -> Diff:
    """Add the tallies up across locales, into each section's counts and first few URLs."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    samples: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for kind, section, _, urls, first_urls in sorted(tallies):
        counts[section][kind] += urls
        if first_urls:
            samples[section][kind] = sorted(samples[section].get(kind, []) + first_urls)[:_SAMPLES]
    return Diff({name: SectionDiff(**counts[name], samples=samples[name]) for name in sorted(counts)})
