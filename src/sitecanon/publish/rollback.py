"""Making a kept release live again: in its store, and in the site folders that releases were copied into."""

from contextlib import ExitStack
from hashlib import sha256
from os import PathLike
from pathlib import Path

from sitecanon.errors import PublishError
from sitecanon.manifest import DamagedError, Release
from sitecanon.publish.stores.access import ignore_warning
from sitecanon.publish.stores.archive import stored_file
from sitecanon.publish.stores.copies import copied_folders, record_copy
from sitecanon.publish.stores.existing import ExistingFile
from sitecanon.publish.stores.folder_switch import FolderSwitch
from sitecanon.publish.stores.records import kept_releases, read_release
from sitecanon.publish.stores.site_folder import SiteFolder, checked_folder
from sitecanon.publish.stores.state import State
from sitecanon.publish.stores.store import Store, digest_of
from sitecanon.publish.switch import Switch

Into = str | PathLike[str] | bool
"""The site folders to restore: one by its path, True for those on the store's record, or False for none."""


def roll_back(switch: Switch, target: str, into: Into) -> tuple[Release, State]:
    """Restore the release `target`. The store switches last, so a rollback that was cut short can be repeated."""
    store = switch.store
    paths = _folders_to_restore(store, into)
    try:
        release = read_release(store, switch.base, target)
        state = switch.restore(release, before_switch=lambda: _restore_folders(switch, release, paths))
    except DamagedError as error:
        raise PublishError(f"Release {target} cannot be restored. {error} Choose another with --to.") from None
    return release, state


def _folders_to_restore(store: Store, into: Into) -> list[Path]:
    if into is True:
        return copied_folders(store)
    if into is False:
        return []
    return [checked_folder(into, store.base)]


def _restore_folders(switch: Switch, release: Release, paths: list[Path]) -> None:
    """Write `release` into the site folders. All are locked and checked before the first is changed."""
    store = switch.store
    work = switch.work
    kept = kept_releases(store, switch.base) if paths else []
    undone = next((kept_release for kept_release in kept if kept_release.id == switch.base.live), None)
    folders = [SiteFolder.for_rollback(path, release, kept) for path in paths]
    with ExitStack() as locks:
        for folder in folders:
            locks.enter_context(folder.lock())
        existing = [_replaceable_files(folder, release, kept) for folder in folders]
        for folder, files in zip(folders, existing, strict=True):
            record_copy(store, folder.path, work)
            folder_switch = FolderSwitch(folder, files, switch.now, switch.settings.grace, work)
            folder_switch.publish(release, lambda shard: stored_file(store, shard, work))
            if undone:  # Its manifest may be damaged.
                _remove_entry_files(folder, undone, release)


def _replaceable_files(folder: SiteFolder, release: Release, kept: list[Release]) -> list[ExistingFile]:
    """Give the files of the folder's sitemap. Raises unless `release` may take their place."""
    existing = folder.existing(ignore_warning)  # A folder's warnings concern a build's guards.
    origins = tuple(f"{kept_release.origin}/" for kept_release in kept)
    for sitemap in existing:
        if sitemap.url and not sitemap.url.startswith(origins):
            raise PublishError(f"{folder.path} holds another site's sitemap, with {sitemap.url}. Check --into.")
    folder.admit(release, existing, ignore_warning)
    if release.hosts[0].robots_txt is not None:
        folder.admit_robots(release)
    return existing


def _remove_entry_files(folder: SiteFolder, undone: Release, restored: Release) -> None:
    """Remove the robots.txt and the index that only the release which is rolled back had."""
    if undone.hosts[0].robots_txt and not restored.hosts[0].robots_txt:
        folder.remove_own_robots()
    index = folder.file(undone.index_path)
    is_renamed = index != folder.file(restored.index_path)
    if is_renamed and digest_of(index) == sha256(undone.index_xml.encode()).hexdigest():
        index.unlink()
