"""A whole build: from the page table to sorted entries, and on to the files of a draft release."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC
from pathlib import Path

from sitecanon.errors import PublishError
from sitecanon.manifest import Built, Draft, Host, Release, Shard
from sitecanon.pages.rejections import rejection_holds
from sitecanon.pages.report import excluded_counts, page_warnings, write_excluded
from sitecanon.pages.table import Pages
from sitecanon.pages.workspace import Workspace, open_workspace
from sitecanon.progress import Progress
from sitecanon.render import xml
from sitecanon.render.entries import Entries
from sitecanon.render.layout import Output, Series
from sitecanon.render.robots import forbidden, robots_txt
from sitecanon.render.shard_writer import ShardWriter
from sitecanon.render.shards import cut_shards, merge_small
from sitecanon.rules.model import Settings
from sitecanon.rules.schema.document import MAX_URLS
from sitecanon.urls.origin import host_of
from sitecanon.urls.times import write_time


@dataclass(frozen=True)
class Build:
    """The publisher's `Builder`."""

    settings: Settings
    page_table: Callable[[Workspace], Pages]
    progress: Progress
    excluded_file: Path | None = None
    robots_file: Path | None = None
    """Where the site may keep a robots.txt of its own."""

    def __call__(self, previous: Release | None, folder: Path, is_stored: Callable[[Shard], bool]) -> Built:
        settings = self.settings
        with open_workspace(settings.scratch.defaulting_to(folder), self.progress) as workspace:
            pages = self.page_table(workspace)
            excluded = excluded_counts(workspace, pages)
            warnings = list(page_warnings(workspace, pages, excluded))
            if self.excluded_file:
                write_excluded(workspace, pages, self.excluded_file)

            output = Output(settings.sitemap, settings.base_path, pages.namespaces)
            created, earlier = write_time(pages.now.astimezone(UTC)), previous.shards if previous else ()
            by_content = {shard.content: shard for shard in earlier}
            writer = ShardWriter(pages.layout, output, folder, created, by_content, is_stored)
            ranges = earlier if previous and previous.layout == output.signature else ()
            entries = Entries(workspace, pages, Series(pages.layout, output))
            shards = tuple(_shards(workspace, entries, writer, ranges))
            hosts = tuple(self._host(origin, shards, output) for origin in pages.layout.origins)
            closed = settings.is_closed
            release = Release(created, hosts, output.index_path, output.signature, shards, output.base_path, closed)
            _refuse_clashes(release)
            holds = [*pages.holds, *rejection_holds(workspace, pages, excluded)]
            if not closed:
                holds += forbidden(workspace, pages.table, release, self.robots_file)
                holds += _stray_includes(settings.sitemap.include, release)
        warnings += [*pages.warnings, *entries.warnings, *_scope_warnings(previous, release)]
        return Built(Draft(release, folder), excluded, warnings, holds)

    def _host(self, origin: str, shards: Sequence[Shard], output: Output) -> Host:
        own = [shard for shard in shards if shard.origin == origin]
        included = tuple(dict.fromkeys(url for url in output.sitemap.include if host_of(url) == host_of(origin)))
        index = xml.index(own, included) if own or included else ""
        rule, index_urls = self.settings.robots, [origin + output.index_path] if index else []
        return Host(origin, index, robots_txt(rule, index_urls) if rule else None, included)


def _shards(workspace: Workspace, entries: Entries, writer: ShardWriter, ranges: Sequence[Shard]) -> Iterator[Shard]:
    cuts = cut_shards(entries.in_order(), entries.series, ranges)
    files: Counter[str] = Counter()
    written = 0
    for shard in workspace.map(writer.write, merge_small(cuts, writer.output, writer.is_new) if ranges else cuts):
        files[shard.origin] += 1
        if files[shard.origin] + len(writer.output.sitemap.include) > MAX_URLS:
            raise PublishError(f"An index can name {MAX_URLS:,} files. Raise sitemap.max_urls or sitemap.max_bytes.")
        workspace.progress("Writing files", written := written + shard.urls, entries.total)
        yield shard


def _refuse_clashes(release: Release) -> None:
    for host in release.hosts:
        included = (url.removeprefix(host.origin) for url in host.included)
        paths = Counter([release.index_path, *included, *(shard.path for shard in release.shards_of(host.origin))])
        path, count = paths.most_common(1)[0]
        if count > 1:
            fix = "Put {n} in sitemap.files, apart from other variables."
            if host.origin + path in host.included:
                fix = "Take it out of sitemap.include, which is for files that sitecanon does not write."
            raise PublishError(f"{count} files would be named {path}. {fix}")


def _stray_includes(include: Sequence[str], release: Release) -> Iterator[str]:
    """Give a reason to hold the build for each included file that no index names, as it is on another host."""
    named = {url for host in release.hosts for url in host.included}
    for url in include:
        if url not in named:
            yield (
                f"sitemap.include: {url} is on none of the site's hosts, so no index could name it."
                " Correct its host, or move it to robots.sitemaps."
            )


def _scope_warnings(previous: Release | None, release: Release) -> Iterator[str]:
    """sitemaps.org: a file may list only URLs below its own folder. This is said when the files move there."""

    def subfolders(one: Release) -> list[str]:
        folders = {path.rpartition("/")[0] for path in (one.index_path, *(shard.path for shard in one.shards))}
        return sorted(folders - {one.base_path})

    if (folders := subfolders(release)) and not (previous and subfolders(previous) == folders):
        yield (
            f"Sitemap files under {folders[0]}/ list URLs outside that folder. Google accepts that only if you submit"
            f" {release.origin}{release.index_path} in Search Console."
        )
