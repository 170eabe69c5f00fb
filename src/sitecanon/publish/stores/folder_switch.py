"""Making a release live in a site's own folder, where only one file can be replaced at a time."""

import filecmp
import json
import re
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from hashlib import sha256
from html import escape
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from sitecanon.errors import PublishError, SourceError
from sitecanon.formats.sitemap.local import root_name
from sitecanon.manifest import Release, Shard
from sitecanon.publish.stores.existing import ExistingFile
from sitecanon.publish.stores.filesystem import make_folder, restamp, sync
from sitecanon.publish.stores.site_folder import SiteFolder, interim_path
from sitecanon.publish.stores.store import file_name

_JOURNAL = ".sitecanon-expires.json"
"""Says when each file that the index may not name is to be deleted. It exists only while there are such files."""

_Expiries = dict[Path, datetime]


class _Step(NamedTuple):
    """One change to the folder. After each, the index and the files that it names are one whole release."""

    target: Path
    source: Path | None
    """The file to copy over the target, or None to delete the target."""


@dataclass(frozen=True)
class FolderSwitch:
    """One change of a locked folder, whose index names the `existing` files."""

    folder: SiteFolder
    existing: Sequence[ExistingFile]
    now: datetime
    grace: timedelta
    work: Path

    def publish(self, release: Release, source: Callable[[Shard], Path]) -> bool:
        """Make `release` live, and delete what has expired. Returns whether the release had to be written."""
        sources = {shard.path: source(shard) for shard in release.shards}
        writes = self._plan_writes(release, sources)
        listed = {self.folder.file(path) for path in (release.index_path, *sources)}
        listed |= {sitemap.file for sitemap in self.existing if sitemap.url in release.hosts[0].included}

        recorded = self._read_journal()
        # A new file is recorded too, so that the next run deletes it if this one dies before the index names it.
        new_files = {step.target for step in writes if self.folder.owns(step.target) and not step.target.exists()}
        pending = recorded | dict.fromkeys(new_files, self.now) | self._superseded(listed)
        unlisted = {file: end for file, end in pending.items() if file not in listed}
        kept = {file: end for file, end in unlisted.items() if end > self.now}
        deletions = [_Step(file, None) for file in unlisted if file not in kept]

        steps = [self._journal_step(pending)] if pending != recorded else []
        steps += [*writes, *deletions]
        if kept != pending or not kept:
            steps.append(self._journal_step(kept))
        steps += [_Step(file, None) for file in self.folder.partial_files()]
        self._apply(steps)
        return bool(writes)

    def _plan_writes(self, release: Release, sources: dict[str, Path]) -> list[_Step]:
        """Order the writes: new files, an interim index if one is needed, the replaced files, and the index."""
        named = {sitemap.file for sitemap in self.existing if sitemap.url not in release.hosts[0].included}
        shards = {path: _Step(self.folder.file(path), file) for path, file in sources.items()}
        changed = {path: step for path, step in shards.items() if _has_effect(step)}
        replaced = [path for path, step in changed.items() if step.target in named]
        steps = [step for step in changed.values() if step.target not in named]
        robots_txt = release.hosts[0].robots_txt
        if robots_txt:
            robots = self._text_step(self.folder.robots_file, robots_txt)
            if _has_effect(robots):
                steps.append(robots)

        # One rename is a whole switch, as long as the index goes on naming the same files.
        has_same_names = named == {step.target for step in shards.values()}
        needs_interim = len(replaced) > 1 or (bool(replaced) and not has_same_names)
        if needs_interim:
            steps += self._plan_interim(release, {path: sources[path] for path in replaced})
        steps += [changed[path] for path in replaced]
        index = self._text_step(self.folder.file(release.index_path), release.index_xml)
        if needs_interim or _has_effect(index):
            steps.append(index)
        return steps

    def _plan_interim(self, release: Release, sources: dict[str, Path]) -> list[_Step]:
        """Give the steps that make the release live with copies of some files, while those are being replaced."""
        steps = []
        copies = {}
        for shard in release.shards:
            if shard.path in sources:
                path = interim_path(shard)
                steps.append(_Step(self.folder.file(path), sources[shard.path]))
                copies[escape(shard.origin + shard.path, quote=False)] = escape(shard.origin + path, quote=False)
        index_xml = re.sub("(?<=<loc>)[^<]*", lambda loc: copies.get(loc[0], loc[0]), release.index_xml)
        return [*steps, self._text_step(self.folder.file(release.index_path), index_xml)]

    def _superseded(self, listed: set[Path]) -> _Expiries:
        """Give the expiry of each file that the index stops naming. Only those with `{hash}` get the grace period."""
        unlisted = (sitemap.file for sitemap in self.existing if sitemap.file not in listed)
        files = filter(self.folder.owns, unlisted)
        return {file: self.now + self.grace if self.folder.has_hashed_name(file) else self.now for file in files}

    def _read_journal(self) -> _Expiries:
        """Read the expiries of the files that are still sitemaps. A damaged journal deletes nothing."""
        try:
            stored = json.loads((self.folder.path / _JOURNAL).read_bytes())
            ends = {name: datetime.fromisoformat(end).astimezone() for name, end in stored.items()}
            files = {self.folder.path / file_name(name): end for name, end in ends.items()}
        except (FileNotFoundError, PublishError, ValueError, TypeError, AttributeError, RecursionError):
            return {}
        return {file: end for file, end in files.items() if _is_sitemap(file)}

    def _journal_step(self, expiries: _Expiries) -> _Step:
        """Make the step that writes the journal, or that deletes it where nothing is to expire."""
        root = self.folder.path
        target = root / _JOURNAL
        names = {quote(file.relative_to(root).as_posix()): end.isoformat() for file, end in expiries.items()}
        return self._text_step(target, json.dumps(names, indent=1, sort_keys=True)) if names else _Step(target, None)

    def _text_step(self, target: Path, text: str) -> _Step:
        """Make the step that gives `target` this text."""
        data = text.encode()
        source = self.work / f"text-{sha256(data).hexdigest()}"
        source.write_bytes(data)
        return _Step(target, source)

    def _apply(self, steps: Sequence[_Step]) -> None:
        """Carry out the steps. Every file is first copied into the folder, so that a full disk changes nothing."""
        copies = [self.folder.new_partial_file() for _ in steps]
        try:
            for step, copy in zip(steps, copies, strict=True):
                if step.source:
                    _copy_verified(step.source, copy)
                    make_folder(step.target.parent)
            for step, copy in zip(steps, copies, strict=True):
                if step.source:
                    restamp([copy], [step.target])
                    copy.replace(step.target)
                    sync(step.target.parent)
                elif step.target.exists():
                    step.target.unlink()
        finally:
            for copy in filter(Path.exists, copies):
                copy.unlink()


def _has_effect(step: _Step) -> bool:
    """Tell whether a step would do more than write the bytes that its target already has."""
    if not (step.source and step.target.is_file()):
        return True
    return not filecmp.cmp(step.target, step.source, shallow=False)


def _copy_verified(source: Path, copy: Path) -> None:
    """Copy `source` to a new, world-readable file, and sync it. Raise PublishError unless it reads back the same."""
    with source.open("rb") as reading, copy.open("xb") as writing:
        shutil.copyfileobj(reading, writing)
    copy.chmod(0o644)
    sync(copy)
    if not filecmp.cmp(source, copy, shallow=False):
        raise PublishError(f"{copy} did not read back as it was written. Check the disk.")


def _is_sitemap(file: Path) -> bool:
    with suppress(SourceError, OSError):
        return root_name(file) == "urlset"
    return False
