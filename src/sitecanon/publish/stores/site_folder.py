"""A site's own folder as a place for a release: what it already holds, and what it can take."""

import os
import re
import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from filelock import FileLock, Timeout

from sitecanon.errors import PublishError, RuleError, SourceError
from sitecanon.formats.robots import read_robots
from sitecanon.formats.sitemap.local import root_name
from sitecanon.locks import lock_exclusively
from sitecanon.manifest import ROBOTS_MARK, ROBOTS_PATH, SHARD_VARIABLE, Release, Shard, shard_regex
from sitecanon.publish.stores.existing import ExistingFile, existing_files
from sitecanon.publish.stores.store import LockedError, file_name

_PARTIAL = ".sitecanon-{}.partial"
_LOCK = ".sitecanon.lock"
"""The lock file on Windows, which cannot lock a folder. It is deleted with the lock."""
_INTERIM = re.compile("-sitecanon-[0-9a-f]{12}")


def checked_folder(into: str | os.PathLike[str], out: str | os.PathLike[str] | None) -> Path:
    """Give `into` as an absolute path. Raises unless it is a folder, or if it would expose the store of `out`."""
    folder = Path(into).absolute()
    if not (os.fspath(into) and folder.is_dir()):
        raise RuleError(f'--into: "{os.fspath(into)}" is not a folder. Name the one that holds the site\'s pages.')
    if out and "://" not in os.fspath(out):
        site = folder.resolve()
        store = Path(out).resolve()
        if store.is_relative_to(site) or site.is_relative_to(store / "store"):
            raise RuleError(f"--out: {out} and --into overlap, but a release folder is private. Name another.")
    return folder


def interim_path(shard: Shard) -> str:
    """Give the path of the copy that the index names while the shard's own file is being replaced."""
    return re.sub(r"(?:\.xml)?(?:\.gz)?\Z", rf"-sitecanon-{shard.digest[:12]}\g<0>", shard.path, count=1)


@dataclass(frozen=True)
class SiteFolder:
    """A site's own folder, which is served at the URL path `base_path`."""

    path: Path
    base_path: str
    index: str
    """The value of `sitemap.index`."""
    patterns: Sequence[str]
    """The values of `sitemap.files` by which sitecanon's own files are known."""

    @classmethod
    def for_rollback(cls, path: Path, restored: Release, kept: Iterable[Release]) -> Self:
        """Describe the folder without a rule file, by the names that its releases have used."""
        patterns = {shard.series for release in kept for shard in release.shards}
        return cls(path, restored.base_path, restored.index_path.removeprefix(restored.base_path), sorted(patterns))

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Keep other runs out. The folder itself is locked, because a lock file would be deployed with the site."""
        with ExitStack() as stack:
            try:
                if find_spec("fcntl"):
                    stack.enter_context(_flock(self.path))
                else:
                    stack.enter_context(FileLock(self.path / _LOCK, timeout=0))
            except (BlockingIOError, Timeout):
                raise LockedError.at(str(self.path)) from None
            yield

    @property
    def index_file(self) -> Path:
        return self.path / file_name(self.index)

    @property
    def robots_file(self) -> Path:
        return self.path / file_name(ROBOTS_PATH)

    def file(self, path: str) -> Path:
        """Give the file for a URL path."""
        return self.path / file_name(path.removeprefix(self.base_path))

    def existing(self, warn: Callable[[str], None]) -> list[ExistingFile]:
        """Find the files of the folder's sitemap. Those that it has from `sitemap.include` are no part of it."""
        named = existing_files(self.index_file, self._file_of, warn)
        # sitecanon's index dates all of its own files, and no other.
        dated = [sitemap for sitemap in named if sitemap.changed]
        return named if self.is_foreign(dated) else dated

    def owns(self, file: Path) -> bool:
        """Tell whether a file has one of sitecanon's names."""
        return self._variables_in(_INTERIM.sub("", self._name(file))) is not None

    def section_of(self, file: Path) -> str | None:
        """Give the section that the name of one of sitecanon's files holds, if it holds one."""
        variables = self._variables_in(_INTERIM.sub("", self._name(file))) or {}
        return variables.get("section")

    def has_hashed_name(self, file: Path) -> bool:
        return "hash" in (self._variables_in(self._name(file)) or {})

    def is_foreign(self, existing: Iterable[ExistingFile]) -> bool:
        """Tell whether another tool wrote the sitemap that has these files."""
        return not any(self.owns(sitemap.file) for sitemap in existing)

    def is_closed(self) -> bool:
        """Tell whether the folder has a robots.txt, written by sitecanon, that forbids everything."""
        return (self._robots() or "").startswith(f"{ROBOTS_MARK}User-agent: *\nDisallow: /\n")

    def new_partial_file(self) -> Path:
        """Choose an unused name at which to write a file before it is renamed into place."""
        return self.path / _PARTIAL.format(secrets.token_hex(8))

    def partial_files(self) -> list[Path]:
        """Find the files that a killed run had not yet renamed."""
        return list(self.path.glob(_PARTIAL.format("*")))

    def admit(self, release: Release, existing: Sequence[ExistingFile], warn: Callable[[str], None]) -> None:
        """Raise if the release has several hosts, or would overwrite one of the site's files that is no sitemap.

        `warn` is told of each of another tool's sitemaps that stays, but that the index will no longer name.
        """
        if len(release.hosts) > 1:
            raise RuleError(
                f"--into: a folder serves one host, and this site has {len(release.hosts)}. "
                "Use --out alone, and copy each host's folder from its hosts/."
            )
        targets = {self.file(shard.path) for shard in release.shards}
        for file in targets - {sitemap.file for sitemap in existing}:
            with suppress(SourceError):
                if root_name(file) in (None, "urlset"):  # A killed run may have left it.
                    continue
            raise PublishError(f"{file} was not written by sitecanon. Move it away, or change sitemap.files.")
        for sitemap in existing:
            is_ours = sitemap.file == self.file(release.index_path) or self.owns(sitemap.file)
            if not is_ours and sitemap.url not in release.hosts[0].included:
                warn(f"{sitemap.file} stays, but the index no longer names it. Delete it, or stop generating it.")

    def admit_robots(self, release: Release) -> None:
        """Refuse a release whose `[robots]` the folder's robots.txt would contradict."""
        file = self.robots_file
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

    def remove_own_robots(self) -> None:
        """Delete the folder's robots.txt if sitecanon wrote it."""
        if self._may_write_robots():
            self.robots_file.unlink(missing_ok=True)

    def _name(self, file: Path) -> str:
        return file.relative_to(self.path).as_posix()

    def _variables_in(self, name: str) -> dict[str, str] | None:
        """Match a file's name against `patterns`. Gives the values of the variables, or None if none matches."""
        for pattern in self.patterns:
            file_pattern = file_name(pattern)
            match = re.fullmatch(shard_regex(file_pattern), name)
            if match:
                return dict(zip(SHARD_VARIABLE.findall(file_pattern), match.groups(), strict=True))
        return None

    def _file_of(self, url: str) -> Path | None:
        """Find the file in the folder that is served at `url`, if there is one."""
        with suppress(PublishError, ValueError):
            path = urlsplit(url).path
            if path.startswith(f"{self.base_path}/"):
                file = self.file(path)
                if file.is_file():
                    return file
        return None

    def _robots(self) -> str | None:
        return read_robots(self.robots_file).decode(errors="replace") if self.robots_file.exists() else None

    def _may_write_robots(self) -> bool:
        text = self._robots()
        return text is None or text.startswith(ROBOTS_MARK)


@contextmanager
def _flock(folder: Path) -> Iterator[None]:
    """Hold an exclusive `flock` on a folder. Raise BlockingIOError at once if another run has it."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        lock_exclusively(descriptor)
        yield
    finally:
        os.close(descriptor)
