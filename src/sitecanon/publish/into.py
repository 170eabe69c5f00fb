"""`build --into`: a release as plain files in a site's own folder. It uses nothing that is POSIX only."""

import filecmp
import os
import re
import secrets
import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import urlsplit

from sitecanon.errors import PublishError, RuleError, SourceError
from sitecanon.manifest import ROBOTS_MARK, ROBOTS_PATH, Built, Draft, Host, Release, Shard
from sitecanon.markup.sitemap import root_name
from sitecanon.publish import peaks
from sitecanon.publish.diff import compare
from sitecanon.publish.existing import ExistingFile, existing_files, skipping_damage, write_url_list
from sitecanon.publish.result import BuildResult
from sitecanon.publish.run import Builder, Run
from sitecanon.publish.store import file_name
from sitecanon.publish.workspace import Scratch
from sitecanon.urls.times import write_time

_PARTIAL = ".sitecanon-{}.partial"
_PEAKS = re.compile(rb"\n<!-- sitecanon peaks: (.*) -->\n\Z")
_FOREIGN = (
    "The guards compared with a sitemap that another tool left in the folder."
    " If your generator writes it at every run, switch that off."
)
_VARIABLES = {"n": "[0-9]+", "hash": "[0-9a-f]{12}", "section": "[^/]+?", "locale": "[^/]+?"}


@dataclass(frozen=True)
class SiteFolder:
    """A folder that stands for `base_path`. `index` and `files` are the keys of `[sitemap]`."""

    path: Path
    base_path: str
    index: str
    files: str

    def existing(self, warn: Callable[[str], None]) -> list[ExistingFile]:
        return existing_files(self.path / file_name(self.index), self._file_of, warn)

    def section_of(self, file: Path) -> str | None:
        """The section in a name that matches `sitemap.files`, or that name where it has none. Otherwise None."""
        pieces = re.split(r"\{(\w+)\}", file_name(self.files).removesuffix(".gz"))
        pattern = "".join(f"({_VARIABLES[p]})" if place % 2 else re.escape(p) for place, p in enumerate(pieces))
        if not (found := re.fullmatch(rf"{pattern}(?:\.gz)?", file.relative_to(self.path).as_posix())):
            return None
        return dict(zip(pieces[1::2], found.groups(), strict=True)).get("section", file.name)

    def is_foreign(self, existing: Iterable[ExistingFile]) -> bool:
        """Tell whether another tool wrote the sitemap that has these files."""
        return not any(self.section_of(each.file) for each in existing)

    def is_closed(self) -> bool:
        return (self._robots() or "").startswith(f"{ROBOTS_MARK}User-agent: *\nDisallow: /\n")

    def recent_peaks(self) -> list[peaks.Peak]:
        """Read the comment that `_with_peaks` left in the index."""
        index = self.path / file_name(self.index)
        found = _PEAKS.search(index.read_bytes()) if index.is_file() else None
        return peaks.loads(found[1]) if found else []

    def partial_files(self) -> list[Path]:
        """What a killed run left."""
        return list(self.path.glob(_PARTIAL.format("*")))

    def admit(self, release: Release, existing: Sequence[ExistingFile], warn: Callable[[str], None]) -> None:
        """Refuse a release that this folder cannot hold, or that would overwrite one of the site's own files."""
        if len(release.hosts) > 1:
            raise RuleError(
                f"--into: a folder serves one host, and this site has {len(release.hosts)}. "
                "Use --out alone, and copy each host's folder from its hosts/."
            )
        for file in {self._file(shard.path) for shard in release.shards} - {each.file for each in existing}:
            with suppress(SourceError):
                if root_name(file) in (None, "urlset"):  # A killed run may have left it.
                    continue
            raise PublishError(f"{file} was not written by sitecanon. Move it away, or change sitemap.files.")
        for each in existing:
            is_ours = each.file == self._file(release.index_path) or self.section_of(each.file)
            if not is_ours and each.url not in release.hosts[0].included:
                warn(f"{each.file} stays, but the index no longer names it. Delete it, or stop generating it.")
        self._admit_robots(release)

    def _admit_robots(self, release: Release) -> None:
        """Refuse a release whose `[robots]` the folder's robots.txt would contradict."""
        file = self.path / file_name(ROBOTS_PATH)
        if release.hosts[0].robots_txt is None:
            if self.is_closed():
                raise PublishError(f"{file} still closes the site. Delete it, or add [robots] to the rule file again.")
        elif self.base_path:
            raise RuleError(
                f"robots: --into cannot write /robots.txt, because its folder stands for {self.base_path}/."
                " Take [robots] out, and keep those rules in the host's own robots.txt."
            )
        elif not self._may_write_robots():
            raise PublishError(
                f"{file} was not written by sitecanon, so [robots] cannot replace it. Delete it, or take [robots] out."
            )

    def write(
        self, release: Release, source: Callable[[Shard], Path], existing: Iterable[ExistingFile], work: Path
    ) -> bool:
        """Replace the files that differ, the index last, and remove those that it no longer names.

        Returns whether anything changed.
        """
        files = {self._file(shard.path): source(shard) for shard in release.shards}
        documents = {release.index_path: release.index_xml}
        if robots := release.hosts[0].robots_txt:
            documents = {ROBOTS_PATH: robots, **documents}
        for number, (path, text) in enumerate(documents.items()):
            (file := work / f"document-{number}").write_bytes(text.encode())
            files[self._file(path)] = file
        changed = {
            target: file
            for target, file in files.items()
            if not (target.is_file() and filecmp.cmp(target, file, shallow=False))
        }
        left = self.partial_files()
        self._replace(changed)
        superseded = [each.file for each in existing if each.file not in files and self.section_of(each.file)]
        for file in (*superseded, *left):
            file.unlink(missing_ok=True)
        return bool(changed)

    def _replace(self, files: Mapping[Path, Path]) -> None:
        """Copy every file before renaming any, so that a full disk changes nothing."""
        partials = {target: self.path / _PARTIAL.format(secrets.token_hex(4)) for target in files}
        try:
            for target, partial in partials.items():
                with files[target].open("rb") as source, partial.open("xb") as copy:
                    shutil.copyfileobj(source, copy)
                    copy.flush()
                    os.fsync(copy.fileno())
                partial.chmod(0o644)
                target.parent.mkdir(parents=True, exist_ok=True)
            for target, partial in partials.items():
                partial.replace(target)
        finally:
            for partial in partials.values():
                partial.unlink(missing_ok=True)

    def _file(self, path: str) -> Path:
        return self.path / file_name(path.removeprefix(self.base_path))

    def _file_of(self, url: str) -> Path | None:
        """Where the folder keeps `url`, unless that is outside it."""
        with suppress(PublishError, ValueError):
            if (path := urlsplit(url).path).startswith(f"{self.base_path}/") and (file := self._file(path)).is_file():
                return file
        return None

    def _robots(self) -> str | None:
        file = self.path / file_name(ROBOTS_PATH)
        return file.read_text("utf-8", "replace") if file.exists() else None

    def _may_write_robots(self) -> bool:
        return (text := self._robots()) is None or text.startswith(ROBOTS_MARK)


def publish_into(build: Builder, run: Run, folder: SiteFolder, scratch: Scratch) -> BuildResult:
    """Build into `folder` and keep no state: the sitemap that it already holds stands for the live release."""
    place = str(folder.path)
    with run.reporting(place, place), scratch.explaining(place), scratch.temporary() as work:
        existing = folder.existing(run.warn)
        built = run.draft(build, _dated(existing, folder, run), work, lambda shard: False, lambda origin: place)
        draft = built.draft
        release = draft.release
        folder.admit(release, existing, run.warn)
        if may_replace(existing, folder, built, run, scratch):
            release = _with_peaks(release, run.peaks)
            changed = folder.write(release, lambda shard: draft.folder / shard.digest, existing, work)
            run.live = release
            run.note(outcome="published" if changed else "unchanged")
    return run.result


def may_replace(existing: list[ExistingFile], folder: SiteFolder, built: Built, run: Run, scratch: Scratch) -> bool:
    """Apply the guards to a draft, with the sitemap that the folder holds as the live release."""
    draft = built.draft
    previous = run.live = _as_release(existing, folder, draft, run.warn)
    run.peaks = folder.recent_peaks() if previous else []
    comparison = compare(previous, draft.release, lambda names: {n: draft.folder / n for n in names}, scratch, False)
    if run.may_publish(previous, built, comparison, pinned=False):
        return True
    if run.result.error and previous and folder.is_foreign(existing) and not built.holds:
        run.note(error=f"{run.result.error} {_FOREIGN}")
    return False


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
    for each in existing:
        if each.content in same:
            shards.append(same[each.content])
            origins.append(new.origin)
        elif each.url not in new.hosts[0].included:
            section, shard = folder.section_of(each.file) or each.file.name, each.as_shard(new.created)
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
