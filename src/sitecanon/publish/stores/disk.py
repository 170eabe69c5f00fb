"""Releases in a folder.

Each state has a root of hard links, with a folder for each host. `public` is a link to one of those folders, and
`hosts` is a link to `public/..`. So renaming a new link over `public` switches every host at one instant.
"""

import filecmp
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path

from filelock import FileLock, Timeout

from sitecanon.errors import PublishError
from sitecanon.publish.stores.filesystem import make_folder, restamp, sync
from sitecanon.publish.stores.state import STATE_NAME, State
from sitecanon.publish.stores.store import ROOTS, LockedError, digest_of, file_name

_HOSTS_LINK = Path("public/..")


class DiskStore:
    """A `Store` in a release folder."""

    timeout = timedelta(0)
    switches_root = True

    def __init__(self, folder: Path) -> None:
        self.base = str(folder)
        self._folder = folder
        self._public = folder / "public"
        self._hosts = folder / "hosts"
        self._work = folder / "store" / "sitecanon-work"
        self._shown: dict[str, str | None] = {}  # The states that this run switched from, and their releases.

    @contextmanager
    def lock(self, name: str = "lock") -> Iterator[Path]:
        """Take the lock file `name`, and give an emptied work folder that is deleted afterwards.

        Raises LockedError at once if another run has the lock.
        """
        self.switched_to()  # Refuse someone else's folder before writing anything into it.
        make_folder(self._work.parent)
        lock = FileLock(self._work.with_name(name))
        work = self._work if name == "lock" else self._work.with_name(f"{name}-work")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise LockedError.at(self.base) from None
        try:
            shutil.rmtree(work, ignore_errors=True)
            work.mkdir()
            yield work
        finally:
            shutil.rmtree(work, ignore_errors=True)
            lock.release()

    def file_keys(self, address: str, digest: str, main_host: str) -> tuple[str, ...]:
        return (_file_key(digest),)

    def read(self, key: str) -> bytes | None:
        try:
            return (self._folder / key).read_bytes()
        except (FileNotFoundError, IsADirectoryError):
            return None

    def fetch(self, key: str, folder: Path) -> Path | None:
        file = self._folder / key
        return file if file.is_file() else None

    def names(self, prefix: str) -> list[str]:
        return [file.name for file in (self._folder / prefix).glob("*")]

    def holds(self, key: str, digest: str) -> bool:
        return digest_of(self._folder / key) == digest

    def put(self, key: str, file: Path, digest: str) -> None:
        """Sync `file`, and move it to `key`. Raise PublishError unless it reads back with `digest`."""
        target = self._folder / key
        file.chmod(0o644)
        sync(file)
        if digest_of(file) != digest:
            raise PublishError(f"{target} did not read back as it was written. Check the disk.")
        make_folder(target.parent)
        file.replace(target)
        sync(target.parent)

    def delete(self, key: str) -> None:
        (self._folder / key).unlink(missing_ok=True)

    def switched_to(self) -> str | None:
        """Read the live state's name from the link `public`. Raise if it or `hosts` is not sitecanon's."""
        is_our_link = self._hosts.is_symlink() and self._hosts.readlink() == _HOSTS_LINK
        if not (is_our_link or _is_vacant(self._hosts)):
            raise _not_ours(self._hosts)
        if _is_vacant(self._public):
            return None
        target = self._public.readlink().as_posix() if self._public.is_symlink() else ""
        match = re.fullmatch(f"{ROOTS}/({STATE_NAME.pattern})(?:/[^/]+)?", target)
        if not match:
            raise _not_ours(self._public)
        return match[1]

    def admit(self, live: State, state: State) -> None:
        clashes = self._foreign_files(live, state).keys() & set(map(file_name, state.served))
        if clashes:
            host, _, name = min(clashes).partition("/")
            place = self._public / name if host == state.main_host else self._hosts / host / name
            raise PublishError(f"{place} was not written by sitecanon. Move it away.")

    def serves(self, state: State) -> bool:
        return (
            self._public.resolve() == (self._hosts / state.main_host).resolve()
            and all(self._is_intact(state.served[address]) for address in state.entry_points)
            and all(
                _is_same_file(self._hosts / file_name(address), self._file(digest))
                for address, digest in state.served.items()
            )
        )

    def switch(self, live: State, state: State, entry_files: Mapping[str, bytes]) -> None:
        """Store the indexes and robots.txt files, make the root folder of `state`, and point `public` at it."""
        for address, data in entry_files.items():
            digest = state.served[address]
            if not self._is_intact(digest):
                file = self._work / "entry"
                file.write_bytes(data)
                self.put(_file_key(digest), file, digest)
        root = self._make_root(live, state)
        if not self._hosts.is_symlink():
            self._link(self._hosts, _HOSTS_LINK)
        self._link(self._public, (root / state.main_host).relative_to(self._folder))
        with suppress(OSError):  # The release is live now, so this must not report that it is not.
            sync(self._folder)

    def complete(self, live: State, entry_files: Mapping[str, bytes]) -> None:
        """Do nothing. A switch is one rename, so it is never left half done."""

    def retire(self, state: State, live: State) -> bool:
        """Delete the root folder of `state`, except others' files that the root of `live` has no copy of.

        Returns False, and deletes nothing, if `state` was live only just now.
        """
        if state.name == live.parent or state.name in self._shown:
            return False  # A request may have followed the link to it a moment ago.
        foreign = self._foreign_files(state, live)
        carried = [file for name, file in foreign.items() if _is_copy(file, self._path_in_root(live, name))]
        for file in (*self._own_files(state), *carried):
            with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                file.unlink()
        for folder, _, _ in os.walk(self._root(state), topdown=False):
            with suppress(OSError):  # What remains is the only copy of someone else's file.
                Path(folder).rmdir()
        return True

    def _root(self, state: State) -> Path:
        return self._folder / ROOTS / (state.name or "none")

    def _path_in_root(self, state: State, name: str) -> Path:
        """Give the path at which the root of `state` has the file `HOST/PATH`."""
        return self._root(state) / name.removeprefix(state.root_prefix)

    def _own_files(self, state: State) -> set[Path]:
        return {self._path_in_root(state, file_name(address)) for address in state.served}

    def _file(self, digest: str) -> Path:
        return self._folder / _file_key(digest)

    def _is_intact(self, digest: str) -> bool:
        return self.holds(_file_key(digest), digest)

    def _foreign_files(self, state: State, successor: State) -> dict[str, Path]:
        """Find what others have put into the web roots of `state`, such as a key file.

        Each file is keyed by its name in the web roots of `successor`. What is in `public` stays there when
        `site.origin` moves to a new host.
        """
        root = self._root(state)
        ours = self._own_files(state)
        foreign = {}
        for file in root.rglob("*"):
            if file not in ours and (file.is_symlink() or not file.is_dir()):
                name = state.root_prefix + file.relative_to(root).as_posix()
                host, *rest = name.split("/")
                if host == state.main_host and host not in successor.hosts:
                    host = successor.main_host
                foreign["/".join([host, *rest])] = file
        return foreign

    def _make_root(self, live: State, state: State) -> Path:
        """Make the root folder of `state`: links to its files, and to what others have put into that of `live`."""
        root = self._root(state)
        ours = {file_name(address): self._file(digest) for address, digest in state.served.items()}
        self._shown[live.name] = live.live
        # A file that was already lost must not stop the switch that repairs or replaces it.
        was_shown = state.live in self._shown.values()
        may_be_lost = state.served if was_shown else state.expires
        for name in map(file_name, may_be_lost):
            if not ours[name].exists():
                del ours[name]
        changed = [file for name, file in ours.items() if not _is_same_file(self._path_in_root(live, name), file)]
        restamp(changed, self._own_files(live))
        for host in state.hosts:
            make_folder(root / host)
        for name, source in (ours | self._foreign_files(live, state)).items():
            make_folder((root / name).parent)
            try:
                os.link(source, root / name, follow_symlinks=False)
            except PermissionError:  # Linux refuses a hard link to another user's file.
                shutil.copy2(source, root / name, follow_symlinks=False)
        for folder, _, _ in os.walk(root):
            sync(Path(folder))
        return root

    def _link(self, link: Path, target: Path) -> None:
        """Point `link` at `target`, by renaming a new link over it."""
        new = self._work / link.name
        new.symlink_to(target)
        if link.is_dir() and not link.is_symlink():
            link.rmdir()
        new.replace(link)


def _file_key(digest: str) -> str:
    return f"store/files/{digest}"


def _is_vacant(path: Path) -> bool:
    """Tell whether there is nothing at `path`, or only an empty folder."""
    if path.is_symlink():
        return False
    if not path.exists():
        return True
    return path.is_dir() and not any(path.iterdir())


def _not_ours(path: Path) -> PublishError:
    return PublishError(
        f"{path} holds files that sitecanon did not write, and is left as it is. Give --out a folder of its own,"
        " or write into a site's folder with --into."
    )


def _is_copy(one: Path, other: Path) -> bool:
    return _is_same_file(one, other) or (one.is_file() and other.is_file() and filecmp.cmp(one, other, shallow=False))


def _is_same_file(one: Path, other: Path) -> bool:
    try:
        return os.path.samestat(one.lstat(), other.lstat())
    except (FileNotFoundError, NotADirectoryError):
        return False
