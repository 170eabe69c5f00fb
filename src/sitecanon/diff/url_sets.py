"""Comparing two releases by the URL lists that they do not share."""

import glob
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from sitecanon.manifest import Release
from sitecanon.publish.result import Diff, SectionDiff
from sitecanon.scratch import Scratch

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_SAMPLES = 5
_SHARDS_AT_ONCE = 6

Fetch = Callable[[list[str]], dict[str, Path]]
"""Gives local files for the names of URL lists."""

_UNMATCHED = """
CREATE TABLE unmatched (is_later BOOLEAN, loc TEXT, lastmod TEXT, extras TEXT, section TEXT, locale TEXT);
CREATE VIEW earlier AS FROM unmatched WHERE NOT is_later;
CREATE VIEW later AS FROM unmatched WHERE is_later;
"""

_ADD_UNMATCHED = """
INSERT INTO unmatched
SELECT a.loc IS NULL, coalesce(a.loc, b.loc), coalesce(a.lastmod, b.lastmod), coalesce(a.extras, b.extras),
       coalesce(a.section, b.section), coalesce(a.locale, b.locale)
FROM ({earlier}) a FULL JOIN ({later}) b
  ON a.loc = b.loc AND a.lastmod IS NOT DISTINCT FROM b.lastmod AND a.extras IS NOT DISTINCT FROM b.extras
WHERE a.loc IS NULL OR b.loc IS NULL
"""

_CHANGES = """
CREATE VIEW changes AS
SELECT CASE WHEN earlier.loc IS NULL THEN 'added' WHEN later.loc IS NULL THEN 'removed' ELSE 'changed' END AS kind,
       coalesce(later.section, earlier.section) AS section,
       coalesce(later.locale, earlier.locale) AS locale,
       coalesce(later.loc, earlier.loc) AS loc
FROM earlier FULL JOIN later ON earlier.loc = later.loc
WHERE earlier.loc IS NULL OR later.loc IS NULL
   OR earlier.lastmod IS DISTINCT FROM later.lastmod OR earlier.extras IS DISTINCT FROM later.extras
"""

_SUMMARY = f"SELECT kind, section, locale, count(*), min(loc, {_SAMPLES}) FROM changes GROUP BY ALL"

_LOST = """
WITH moves AS (SELECT unnest($old) AS old, unnest($new) AS new),
moved AS (
    SELECT section, locale, coalesce(new || substr(loc, length(old) + 1), loc) AS loc
    FROM earlier LEFT JOIN moves ON old = regexp_extract(loc, '^[^/]*//[^/]*')
)
SELECT section, locale, count(*) FROM moved ANTI JOIN later USING (loc) GROUP BY ALL
"""


@dataclass(frozen=True)
class ReleaseComparison:
    diff: Diff
    lost: Counter[tuple[str, str]]
    """By section and locale, the URLs that the later release lacks, even at an origin that replaced theirs."""


def parquet_rows(files: Sequence[Path]) -> str:
    """SQL that reads exactly these files, whatever their folders are called."""
    from sitecanon.quoting import literal

    names = ", ".join(literal(glob.escape(str(file.absolute()))) for file in files)
    return f"FROM read_parquet([{names}], hive_partitioning = false)"


def define_changes(
    database: "DuckDBPyConnection", old: Release | None, new: Release, fetch: Fetch, extras: bool = True
) -> None:
    """Make the view `changes`. A release lists a URL once, so a list that both releases have holds no change.

    Most entries stay in their shard. Dropping those a few shards at a time keeps each join in memory, and leaves
    little for the join across all shards. Without `extras`, alternates and extensions are not compared.
    """
    shared = _lists(old) & _lists(new)
    earlier, later = (
        {(s.origin, s.series, s.number): s.url_list for s in shards if s.url_list not in shared}
        for shards in (old.shards if old else (), new.shards)
    )
    files = fetch([*earlier.values(), *later.values()])
    places = sorted(earlier.keys() | later.keys())

    def rows(side: dict[tuple[str, str, int], str], batch: list[tuple[str, str, int]]) -> str:
        lists = [files[side[place]] for place in batch if place in side]
        columns = "" if extras else "SELECT * REPLACE (NULL::TEXT AS extras) "
        return columns + (parquet_rows(lists) if lists else "FROM unmatched LIMIT 0")

    database.execute(_UNMATCHED)
    for first in range(0, len(places), _SHARDS_AT_ONCE):
        batch = places[first : first + _SHARDS_AT_ONCE]
        database.execute(_ADD_UNMATCHED.format(earlier=rows(earlier, batch), later=rows(later, batch)))
    database.execute(_CHANGES)


def compare(
    old: Release | None, new: Release, fetch: Fetch, scratch: Scratch, extras: bool = True
) -> ReleaseComparison:
    if old is None:
        return ReleaseComparison(_all_added(new, fetch), Counter())
    if _lists(old) == _lists(new):
        return compare_counts(old, new)
    with scratch.database() as database:
        define_changes(database, old, new, fetch, extras)
        rows = database.execute(_SUMMARY).fetchall()
        lost = [(section, locale, urls) for kind, section, locale, urls, _ in rows if kind == "removed"]
        if moves := _moved_origins(old, new):
            lost = database.execute(_LOST, {"old": list(moves), "new": list(moves.values())}).fetchall()
    return ReleaseComparison(_by_section(rows), Counter({(section, locale): urls for section, locale, urls in lost}))


def compare_counts(old: Release | None, new: Release) -> ReleaseComparison:
    """The net differences, from the manifests alone."""
    before = old.counts if old else Counter()
    net = {"added": new.counts - before, "removed": before - new.counts}
    diff = _by_section([(kind, *part, urls, []) for kind, parts in net.items() for part, urls in parts.items()])
    return ReleaseComparison(diff, net["removed"])


def _moved_origins(old: Release, new: Release) -> dict[str, str]:
    """For each origin that is gone, the new one that replaced it: as `site.origin`, or by having its locales."""

    def locales(release: Release, origin: str) -> set[str]:
        return {locale for shard in release.shards_of(origin) for each in shard.counts.values() for locale in each}

    added = [origin for origin in new.origins if origin not in old.origins]
    moves: dict[str, str] = {}
    for gone in (origin for origin in old.origins if origin not in new.origins):
        heirs = [new.origin] if gone == old.origin and new.origin in added else []
        heirs += [origin for origin in added if locales(old, gone) & locales(new, origin)]
        if heir := next((origin for origin in heirs if origin not in moves.values()), None):
            moves[gone] = heir
    return moves


def _all_added(release: Release, fetch: Fetch) -> Diff:
    """A first release needs no comparing. Each section's samples come from its first shard."""
    import pyarrow.compute as pc
    import pyarrow.parquet as pq

    firsts = {section: shard.url_list for shard in reversed(release.shards) for section in shard.counts}
    files, rows = fetch(list(firsts.values())), []
    for section, name in firsts.items():
        entries = pq.ParquetFile(files[name]).read(["loc", "section"])
        samples = entries["loc"].filter(pc.equal(entries["section"], section))[:_SAMPLES].to_pylist()
        rows.append(("added", section, "", release.sections[section], samples))
    return _by_section(rows)


def _lists(release: Release | None) -> set[str]:
    return {shard.url_list for shard in release.shards} if release else set()


def _by_section(rows: Sequence[tuple[str, str, str, int, list[str]]]) -> Diff:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    samples: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for kind, section, _, urls, first in sorted(rows):
        counts[section][kind] += urls
        if first:
            samples[section][kind] = sorted(samples[section].get(kind, []) + first)[:_SAMPLES]
    return Diff({name: SectionDiff(**counts[name], samples=samples[name]) for name in sorted(counts)})
