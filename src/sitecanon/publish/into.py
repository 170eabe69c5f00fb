"""`build --into` with no release folder: the sitemap that the site's folder holds stands for the live release."""

import re
from collections import Counter
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace

from sitecanon.diff.url_sets import compare
from sitecanon.manifest import Built, Draft, Host, Release, Shard
from sitecanon.publish import peaks
from sitecanon.publish.disk_errors import explaining_disk_errors
from sitecanon.publish.result import BuildResult
from sitecanon.publish.run import Builder, Run
from sitecanon.publish.stores.existing import ExistingFile, skipping_damage, write_url_list
from sitecanon.publish.stores.folder_switch import FolderSwitch
from sitecanon.publish.stores.site_folder import SiteFolder
from sitecanon.rules.schema.document import MAX_BYTES
from sitecanon.scratch import Scratch
from sitecanon.urls.times import write_time
from sitecanon.whole_files import read_start

_PEAKS = re.compile(rb"\n<!-- sitecanon peaks: (.*) -->\n\Z")
_FOREIGN = (
    "The guards compared with a sitemap that another tool left in the folder."
    " If your generator writes it at every run, switch that off."
)


def publish_into(build: Builder, run: Run, folder: SiteFolder, scratch: Scratch) -> BuildResult:
    """Build, and make the draft live in `folder` unless a guard holds it. Raises `NotPublishedError` otherwise."""
    place = str(folder.path)
    lock = nullcontext() if run.dry_run else folder.lock()
    with run.reporting(place, place), explaining_disk_errors(place, scratch), lock, scratch.folder() as work:
        existing = folder.existing(run.warn)
        built = run.draft(build, _dated(existing, folder, run), work, lambda shard: False, lambda origin: place)
        draft = built.draft
        release = draft.release
        folder.admit(release, existing, run.warn)
        folder.admit_robots(release)
        if may_replace(existing, folder, built, run, scratch):
            release = _with_peaks(release, run.peaks)
            switch = FolderSwitch(folder, existing, run.now, run.settings.grace, work)
            changed = switch.publish(release, lambda shard: draft.folder / shard.digest)
            run.live = release
            run.note(outcome="published" if changed else "unchanged")
    return run.result


def may_replace(existing: list[ExistingFile], folder: SiteFolder, built: Built, run: Run, scratch: Scratch) -> bool:
    """Apply the guards to a draft, with the sitemap that the folder holds as the live release."""
    draft = built.draft
    previous = run.live = _as_release(existing, folder, draft, run.warn)
    run.peaks = _recent_peaks(folder) if previous else []
    comparison = compare(previous, draft.release, lambda names: {n: draft.folder / n for n in names}, scratch, False)
    if run.may_publish(previous, built, comparison, pinned=False):
        return True
    if run.result.error and previous and folder.is_foreign(existing) and not built.holds:
        run.note(error=f"{run.result.error} {_FOREIGN}")
    return False


def _recent_peaks(folder: SiteFolder) -> list[peaks.Peak]:
    """Read the comment that `_with_peaks` left in the index."""
    index = folder.index_file
    found = _PEAKS.search(read_start(index, MAX_BYTES)) if index.is_file() else None
    return peaks.loads(found[1]) if found else []


def _with_peaks(release: Release, recent: list[peaks.Peak]) -> Release:
    """End the index with the sections' recent sizes, as a comment, since the folder has no private file for them."""
    if not recent:
        return release
    [host] = release.hosts
    record = peaks.dumps(recent).replace("--", r"\u002d\u002d")  # An XML comment cannot hold two hyphens in a row.
    index_xml = f"{host.index_xml}<!-- sitecanon peaks: {record} -->\n"
    return replace(release, hosts=(replace(host, index_xml=index_xml),))


def _dated(existing: list[ExistingFile], folder: SiteFolder, run: Run) -> Release | None:
    """Just enough of a release for the builder to keep the date of each file that has not changed."""
    if folder.partial_files():  # A killed run may have replaced files without the index that dates them.
        return None
    shards = tuple(each.as_shard(each.changed) for each in existing if each.changed)
    return Release(write_time(run.now), (Host(shards[0].origin, ""),), "", "", shards) if shards else None


def _as_release(
    existing: list[ExistingFile], folder: SiteFolder, draft: Draft, warn: Callable[[str], None]
) -> Release | None:
    """The existing sitemap, with its URL lists beside the draft's. Only files that differ from those are parsed."""
    new = draft.release
    same = {shard.content: shard for shard in new.shards}
    shards, origins = [], []
    # Where the files' names hold no section, all of them count as one.
    whole = None if any("{section}" in pattern for pattern in folder.patterns) else " and ".join(new.sections)
    for each in existing:
        if each.content in same:
            shards.append(_in_one_section(same[each.content], whole) if whole else same[each.content])
            origins.append(new.origin)
        elif each.url not in new.hosts[0].included:
            own_section = folder.section_of(each.file) or whole
            section = own_section if own_section and folder.owns(each.file) else each.file.name
            shard = each.as_shard(new.created)
            with skipping_damage(warn):
                found, counts = write_url_list(each.file, new.origin, section, draft.folder / shard.url_list)
                shards += [replace(shard, origin=origin, counts={section: counts}) for origin in found[:1]]
                origins += found
    if not shards:
        return None
    # A generator's own sitemap comes with every fresh copy of the site, and does not show that the site is open.
    closed = folder.is_closed() or folder.is_foreign(existing)
    hosts = tuple(Host(origin, "") for origin in dict.fromkeys(sorted(origins, key=lambda each: each != new.origin)))
    return replace(new, hosts=hosts, shards=tuple(shards), closed=closed)


def _in_one_section(shard: Shard, section: str) -> Shard:
    by_locale = sum(map(Counter, shard.counts.values()), Counter[str]())
    return replace(shard, counts={section: dict(by_locale)})
