"""From the listed pages to their XML entries, in the order of their keys.

Versions of a page may lie anywhere in a source, and so may neighbouring keys. Pages are therefore spread into
buckets on disk, first by their group and then by ranges of keys, and each bucket is settled in memory.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from sitecanon.build import xml
from sitecanon.build.extensions import NEWS_TAG
from sitecanon.build.layout import Layout
from sitecanon.build.spool import Spool
from sitecanon.build.sql.values import listed
from sitecanon.build.workspace import Workspace
from sitecanon.policy.deciding import chooser_url
from sitecanon.progress import Progress
from sitecanon.rules.model import Route
from sitecanon.scratch import literal

KEY = ("series", "order_number", "order_text", "path")

_CARRIED = f"{', '.join(KEY)}, route, locale, lastmod, extensions"
_SAMPLES_FOR_A_BUCKET = 50
_BYTES_AROUND_A_PATH = 90


@dataclass
class Entries:
    workspace: Workspace
    layout: Layout
    origin: str
    progress: Progress
    total: int = 0
    rivals: int = 0
    """Pages that are not the first of their group and locale, and so have no alternates."""
    rival_paths: list[str] = field(default_factory=list)

    def in_order(self) -> Iterator[pa.Table]:
        """Tables of the KEY, `route`, `locale`, `lastmod`, `extras`, `news` and the entry as `xml`."""
        work = self.workspace
        ((self.total, versions, size),) = work.database.execute("""
            SELECT count(*), count(version_of), coalesce(sum(strlen(path) + coalesce(strlen(extensions), 0)), 0)
            FROM listed""").fetchall()
        if not self.total:
            return
        plain = size // self.total + len(self.origin) + _BYTES_AROUND_A_PATH
        grouped = versions > 0 and len(self.layout.rules.locales) > 1
        carried = grouped and "sitemap" in self.layout.rules.languages.hreflang
        rows = max(1000, work.piece_bytes // (plain * (len(self.layout.rules.locales) + 2 if carried else 1)))
        bucket = f"{_bucket(self._boundaries(rows))}::INTEGER AS bucket"
        ranges = Spool(work.folder / "ranges.arrow")
        if grouped:
            self._cluster(rows if carried else rows // 2, bucket, ranges)
        else:
            self._spread(f"SELECT {_CARRIED}, {bucket} FROM listed", ranges, rows, "Sorting")
        yield from work.map(lambda unsorted: self._render(unsorted, carried), ranges.buckets())

    def _spread(self, query: str, spool: Spool, rows: int, stage: str) -> None:
        def add(batch: pa.RecordBatch) -> int:
            spool.add(pa.Table.from_batches([batch]))
            return int(batch.num_rows)

        done = 0
        for added in self.workspace.map(add, self.workspace.stream(query, rows)):
            done += added
            self.progress(stage, done, self.total)

    def _boundaries(self, rows: int) -> list[tuple[int, float, str, str]]:
        """Keys that cut the pages into ranges of about `rows` each."""
        if self.total <= rows:
            return []
        sample = f"SELECT {', '.join(KEY)} FROM listed WHERE claim % {rows // _SAMPLES_FOR_A_BUCKET} = 0 ORDER BY ALL"
        return self.workspace.database.execute(sample).fetchall()[_SAMPLES_FOR_A_BUCKET::_SAMPLES_FOR_A_BUCKET]

    def _cluster(self, rows: int, bucket: str, ranges: Spool) -> None:
        """Excluded versions have already left, so every survivor gets the same set. Page n pairs with page n."""
        work = self.workspace
        groups = Spool(work.folder / "groups.arrow")
        spread = f"hash(coalesce(version_of, path), number) % {self.total // rows + 1}"
        query = f"SELECT {_CARRIED}, version_of, number, ({spread})::INTEGER AS bucket FROM listed"
        self._spread(query, groups, max(rows, 100_000), "Grouping versions")
        codes = f"[{listed(locale.code for locale in self.layout.rules.locales)}]"
        coded = f"list_transform(members, lambda member: ({codes}[member[1] + 1], member[2]))"
        query = f"""
            WITH firsts AS (
                SELECT route, version_of, number, locale, arg_min(path, (order_number, order_text, path)) AS path
                FROM versions WHERE version_of IS NOT NULL GROUP BY ALL
            ), clusters AS (
                SELECT route, version_of, number, list_sort(list((locale, path))) AS members,
                       {self._x_default()} AS x_default
                FROM firsts GROUP BY route, version_of, number HAVING count(*) > 1
            ), sets AS (
                SELECT route, version_of, number, {xml.pack_links(coded, "x_default")} AS links FROM clusters
            ), digested AS (
                SELECT *, md5(links)[:16] AS links_digest FROM sets
            ), placed AS (
                SELECT versions.*, version_of IS NOT NULL AND firsts.path <> versions.path AS rival
                FROM versions LEFT JOIN firsts USING (route, version_of, number, locale)
            )
            SELECT {_CARRIED}, rival, CASE WHEN NOT rival THEN links END AS links,
                   CASE WHEN NOT rival THEN links_digest END AS links_digest, {bucket}
            FROM placed LEFT JOIN digested USING (route, version_of, number)"""

        def settle(versions: pa.Table) -> tuple[int, pa.Array]:
            clustered = work.query(query, versions=versions)
            ranges.add(clustered.drop_columns("rival"))
            return versions.num_rows, clustered["path"].filter(clustered["rival"])

        done = 0
        for settled, rivals in work.map(settle, groups.buckets()):
            self.rivals += len(rivals)
            self.rival_paths = sorted([*self.rival_paths, *rivals[:3].to_pylist()])[:3]
            done += settled
            self.progress("Joining versions", done, self.total)

    def _x_default(self) -> str:
        rules = self.layout.rules
        if isinstance(rules.x_default, Route):
            url = chooser_url(rules.x_default, self.origin)
            return literal(url.removeprefix(self.origin)) if url else "NULL::VARCHAR"
        if rules.x_default:
            return f"min(path) FILTER (locale = {rules.locales.index(rules.x_default)})"
        return "NULL::VARCHAR"

    def _render(self, unsorted: pa.Table, with_links: bool) -> pa.Table:
        pages = unsorted.take(pc.sort_indices(unsorted, [(name, "ascending") for name in KEY]))
        extras = f"nullif(concat({'links_digest' if with_links else 'NULL'}, md5(extensions)[:16]), '')"
        rendered = self.workspace.query(
            f"""SELECT {xml.entry(self.origin, with_links)} AS xml, {extras} AS extras,
                       coalesce(contains(extensions, '{NEWS_TAG}'), false) AS news FROM pages""",
            pages=pages,
        )
        kept = {name: pages[name] for name in (*KEY, "route", "locale", "lastmod")}
        return pa.table({**kept, **{name: rendered[name] for name in rendered.column_names}})


def _bucket(boundaries: Sequence[tuple[int, float, str, str]], first: int = 0) -> str:
    """SQL for the number of boundaries that a key has reached: a binary search."""
    if not boundaries:
        return str(first)
    half = len(boundaries) // 2
    series, number, text, path = boundaries[half]
    below = f"""
        series < {series} OR series = {series} AND (
            order_number < '{number!r}'::DOUBLE OR order_number = '{number!r}'::DOUBLE AND (
                order_text < {literal(text)} OR order_text = {literal(text)} AND path < {literal(path)}))"""
    lower, upper = _bucket(boundaries[:half], first), _bucket(boundaries[half + 1 :], first + half + 1)
    return f"CASE WHEN {below} THEN {lower} ELSE {upper} END"
