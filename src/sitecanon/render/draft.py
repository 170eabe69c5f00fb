"""From the page table to sorted entries, and on to the files of a draft release."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC
from pathlib import Path

from sitecanon.errors import PublishError
from sitecanon.manifest import Carryover, Draft, Host, Release, Shard
from sitecanon.pages.rejections import rejection_holds
from sitecanon.pages.report import excluded_counts, page_warnings
from sitecanon.pages.table import Pages
from sitecanon.pages.workspace import Workspace
from sitecanon.render import xml
from sitecanon.render.entries import Entries
from sitecanon.render.layout import Output, Series
from sitecanon.render.robots import forbidden_url_holds, robots_txt
from sitecanon.render.shard_writer import ShardWriter
from sitecanon.render.shards import cut_shards, merge_small
from sitecanon.rules.model import Settings
from sitecanon.rules.schema.document import MAX_URLS
from sitecanon.urls.origin import host_of
from sitecanon.urls.times import write_time


def render_draft(
    workspace: Workspace, pages: Pages, settings: Settings, carryover: Carryover, folder: Path, robots_file: Path | None
) -> Draft:
    """Write the files of a release into `folder`, and find the reasons that its own content gives to hold it.

    `robots_file` is where the site may keep a robots.txt of its own.
    """
    excluded = excluded_counts(workspace, pages)
    warnings = list(page_warnings(workspace, pages, excluded))

    output = Output(settings.sitemap, settings.base_path, pages.namespaces)
    created = write_time(pages.now.astimezone(UTC))
    entries = Entries(workspace, pages, Series(pages.layout, output))
    writer = ShardWriter(pages.layout, output, folder, created, carryover)
    key_ranges = carryover.shards if carryover.layout == output.signature else ()
    shards = tuple(_write_shards(workspace, entries, writer, key_ranges))
    hosts = tuple(_render_host(origin, shards, output, settings) for origin in pages.layout.origins)
    release = Release(created, hosts, output.index_path, output.signature, shards, output.base_path, settings.is_closed)
    _refuse_duplicate_paths(release)

    holds = [*pages.holds, *rejection_holds(workspace, pages, excluded)]
    if not release.closed:
        holds += forbidden_url_holds(workspace, pages.table, release, robots_file)
        holds += _stray_includes(settings.sitemap.include, release)
    warnings += [*pages.warnings, *entries.warnings, *_scope_warnings(carryover, release)]
    return Draft(release, folder, excluded, warnings, holds)


def _render_host(origin: str, shards: Sequence[Shard], output: Output, settings: Settings) -> Host:
    """Render the index and the robots.txt of one origin."""
    own_shards = [shard for shard in shards if shard.origin == origin]
    included = tuple(dict.fromkeys(url for url in output.sitemap.include if host_of(url) == host_of(origin)))
    index = xml.index(own_shards, included) if own_shards or included else ""
    index_urls = [origin + output.index_path] if index else []
    return Host(origin, index, robots_txt(settings.robots, index_urls) if settings.robots else None, included)


def _write_shards(
    workspace: Workspace, entries: Entries, writer: ShardWriter, ranges: Sequence[Shard]
) -> Iterator[Shard]:
    """Cut the entries into shards, at the earlier key `ranges` if there are any, and write their files.

    Raises PublishError once a host has more files than an index can name.
    """
    cuts = cut_shards(entries.in_order(), entries.series, ranges)
    files: Counter[str] = Counter()
    written = 0
    for shard in workspace.map(writer.write, merge_small(cuts, writer.output, writer.is_new) if ranges else cuts):
        files[shard.origin] += 1
        if files[shard.origin] + len(writer.output.sitemap.include) > MAX_URLS:
            raise PublishError(f"An index can name {MAX_URLS:,} files. Raise sitemap.max_urls or sitemap.max_bytes.")
        written += shard.urls
        workspace.progress("Writing files", written, entries.total)
        yield shard


def _refuse_duplicate_paths(release: Release) -> None:
    """Raise PublishError if two of a host's files, its index and included files among them, have one path."""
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


def _scope_warnings(carryover: Carryover, release: Release) -> Iterator[str]:
    """Warn when the files move into a subfolder. By sitemaps.org, a file may list only URLs below its own folder."""
    folders = release.subfolders
    if folders and folders != carryover.subfolders:
        yield (
            f"Sitemap files under {folders[0]}/ list URLs outside that folder. Google accepts that only if you submit"
            f" {release.origin}{release.index_path} in Search Console."
        )
