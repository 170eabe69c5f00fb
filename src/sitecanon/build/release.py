"""A whole build: sources to the page table, to sorted entries, to the files of a draft release."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import pyarrow as pa

from sitecanon.build import xml
from sitecanon.build.cutting import cut_shards
from sitecanon.build.duplicates import mark_duplicates
from sitecanon.build.entries import Entries
from sitecanon.build.feeds import Feeds
from sitecanon.build.layout import Layout
from sitecanon.build.report import EXAMPLES, Report, warning
from sitecanon.build.rows import Feed, Piece
from sitecanon.build.shadows import Shadows
from sitecanon.build.table import PageTable
from sitecanon.build.workspace import Workspace, open_workspace
from sitecanon.build.writing import ShardWriter
from sitecanon.errors import PublishError, RuleError
from sitecanon.manifest import Built, Draft, Host, Release, Shard
from sitecanon.policy.deciding import Policy
from sitecanon.policy.origin import choose_origin
from sitecanon.progress import Progress
from sitecanon.rules.document import MAX_URLS
from sitecanon.rules.model import Rules
from sitecanon.sources.snapshot import Snapshot
from sitecanon.urls.times import write_time


@dataclass(frozen=True)
class Build:
    rules: Rules
    policy: Policy | None
    """None for a list of finished URLs."""
    snapshot: Snapshot
    clock: Callable[[], datetime]
    progress: Progress
    excluded_file: Path | None = None

    def __call__(self, previous: Release | None, folder: Path, holds: Callable[[Shard], bool]) -> Built:
        layout = Layout(self.rules, self.policy.router.patterns if self.policy else [])
        if not layout.routes:
            raise RuleError(f"{self.rules.name}: routes: none has pages to list. Give one a source, or a fixed path.")
        with open_workspace(self.rules, folder) as workspace:
            table, warnings = self._read(workspace, layout)
            origin, now = table.origin, table.now
            report = Report(workspace, layout, origin)
            excluded, warnings = report.excluded(), [*report.warnings(), *warnings]
            if self.excluded_file:
                report.write_excluded(self.excluded_file)

            earlier = previous.shards if previous else ()
            ranges = earlier if previous and previous.layout == layout.signature else ()
            created = write_time(now.astimezone(UTC))
            writer = ShardWriter(layout, origin, folder, created, xml.header(self.rules), earlier, holds)
            entries = Entries(table)
            cuts = cut_shards(entries.in_order(), layout, ranges, len(writer.header) + len(xml.FOOTER))
            shards, written = [], 0
            for shard in workspace.map(writer.write, cuts):
                shards.append(shard)
                written += shard.urls
                self.progress("Writing files", written, entries.total)
                self._refuse_too_many(len(shards))
        if rivals := pa.chunked_array(entries.rivals, pa.string()):
            what = "pages share their group and locale with an earlier row, so they have no alternates"
            warnings.append(warning(len(rivals), what, rivals.sort()[:EXAMPLES].to_pylist()))
        self._refuse_clashes(shards)
        index = self.rules.sitemap.index
        release = Release(created, (Host(origin, xml.index(origin, shards)),), index, layout.signature, tuple(shards))
        return Built(Draft(release, folder), excluded, warnings)

    def _read(self, workspace: Workspace, layout: Layout) -> tuple[PageTable, list[str]]:
        """Everything that needs the sources, within one snapshot of them."""
        rules, policy = self.rules, self.policy
        with self.snapshot.opened() as snapshot:
            feeds = Feeds(workspace, snapshot)
            origin, read = self._origin(feeds)
            now = self.clock().astimezone()
            shadows = Shadows(layout)
            overrides = any(route.rule.canonical for route in layout.routes)
            contested = {form.route for own, rivals in shadows.rivals.items() for form in (own, *rivals)}
            looked_up = [r for r in rules.routes.values() if (overrides or r in contested) and not r.matches_anything]
            table = PageTable(workspace, layout, origin, now, self.progress)
            table.fill(feeds, looked_up, read)
            self.progress("Settling who owns each URL", 0, None)
            mark_duplicates(table)
            if not policy:
                return table, []
            shadows.mark(workspace, feeds, policy.locator(feeds.lookup, origin))
            return table, list(Report(workspace, layout, origin).canonical_warnings(policy, feeds) if overrides else ())

    def _origin(self, feeds: Feeds) -> tuple[str, dict[Feed, list[Piece]]]:
        """The origin, and the rows that were read to find it."""
        site = self.rules.site
        if isinstance(site.origin, str):
            return choose_origin(site), {}
        feed = feeds.source(site.origin.source)
        pieces = list(feed.pieces(keep=True))
        return choose_origin(site, next((row for _, row in feed.find(None, [])), None)), {feed: pieces}

    def _refuse_too_many(self, files: int) -> None:
        if files > MAX_URLS:
            raise PublishError(f"An index can name {MAX_URLS:,} files. Raise sitemap.max_urls or sitemap.max_bytes.")

    def _refuse_clashes(self, shards: list[Shard]) -> None:
        paths = Counter([self.rules.sitemap.index, *(shard.path for shard in shards)])
        path, count = paths.most_common(1)[0]
        if count > 1:
            raise PublishError(
                f"{count} files would be named {path}. Put {{n}} in sitemap.files, apart from other variables."
            )
