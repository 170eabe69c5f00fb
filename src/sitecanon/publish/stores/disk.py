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
    timeout = timedelta(0)
    switches_root = True

    def __init__(self, folder: Path) -> None:
        self.base = str(folder)
        self._folder = folder
        self._public, self._hosts = folder / "public", folder / "hosts"
        self._work = folder / "store" / "sitecanon-work"
        self._shown: dict[str, str | None] = {}  # The states that this run switched from, and their releases.

    @contextmanager
    def lock(self, name: str = "lock") -> Iterator[Path]:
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
        return file if (file := self._folder / key).is_file() else None

    def names(self, prefix: str) -> list[str]:
        return [file.name for file in (self._folder / prefix).glob("*")]

    def holds(self, key: str, digest: str) -> bool:
        return digest_of(self._folder / key) == digest

    def put(self, key: str, file: Path, digest: str) -> None:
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
        if not (_is_vacant(self._hosts) or (self._hosts.is_symlink() and self._hosts.readlink() == _HOSTS_LINK)):
            raise _not_ours(self._hosts)
        if _is_vacant(self._public):
            return None
        target = self._public.readlink().as_posix() if self._public.is_symlink() else ""
        if not (found := re.fullmatch(f"{ROOTS}/({STATE_NAME.pattern})(?:/[^/]+)?", target)):
            raise _not_ours(self._public)
        return found[1]

    def admit(self, live: State, state: State) -> None:
        if clashes := self._foreign(live, state).keys() & set(map(file_name, state.served)):
            host, _, name = min(clashes).partition("/")
            place = self._public / name if host == state.main_host else self._hosts / host / name
            raise PublishError(f"{place} was not written by sitecanon. Move it away.")

    def serves(self, state: State) -> bool:
        return (
            self._public.resolve() == (self._hosts / state.main_host).resolve()
            and all(self._is_intact(state.served[address]) for address in state.entry_points)
            and all(_same(self._hosts / file_name(address), self._file(d)) for address, d in state.served.items())
        )

    def switch(self, live: State, state: State, entry_files: Mapping[str, bytes]) -> None:
        for address, data in entry_files.items():
            if not self._is_intact(digest := state.served[address]):
                (file := self._work / "entry").write_bytes(data)
                self.put(_file_key(digest), file, digest)
        root = self._make_root(live, state)
        if not self._hosts.is_symlink():
            self._link(self._hosts, _HOSTS_LINK)
        self._link(self._public, (root / state.main_host).relative_to(self._folder))
        with suppress(OSError):  # The release is live now, so this must not report that it is not.
            sync(self._folder)

    def complete(self, live: State, entry_files: Mapping[str, bytes]) -> None:
        """A switch is one rename."""

    def retire(self, state: State, live: State) -> bool:
        if state.name == live.parent or state.name in self._shown:
            return False  # A request may have followed the link to it a moment ago.
        foreign = self._foreign(state, live)
        carried = [file for name, file in foreign.items() if _is_copy(file, self._place(live, name))]
        for file in (*self._own_files(state), *carried):
            with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                file.unlink()
        for folder, _, _ in os.walk(self._root(state), topdown=False):
            with suppress(OSError):  # What remains is the only copy of someone else's file.
                Path(folder).rmdir()
        return True

    def _root(self, state: State) -> Path:
        return self._folder / ROOTS / (state.name or "none")

    def _place(self, state: State, name: str) -> Path:
        """Where the root of `state` has the file `HOST/PATH`."""
        return self._root(state) / name.removeprefix(state.root_prefix)

    def _own_files(self, state: State) -> set[Path]:
        return {self._place(state, file_name(address)) for address in state.served}

    def _file(self, digest: str) -> Path:
        return self._folder / _file_key(digest)

    def _is_intact(self, digest: str) -> bool:
        return self.holds(_file_key(digest), digest)

    def _foreign(self, state: State, heir: State) -> dict[str, Path]:
        """What others have put into the web roots of `state`, such as a key file, by its name in those of `heir`.

        What is in `public` stays there when `site.origin` moves to a new host.
        """
        root, ours, found = self._root(state), self._own_files(state), {}
        for file in root.rglob("*"):
            if file not in ours and (file.is_symlink() or not file.is_dir()):
                host, *rest = (state.root_prefix + file.relative_to(root).as_posix()).split("/")
                moves = host == state.main_host and host not in heir.hosts
                found["/".join([heir.main_host if moves else host, *rest])] = file
        return found

    def _make_root(self, live: State, state: State) -> Path:
        root = self._root(state)
        ours = {file_name(address): self._file(digest) for address, digest in state.served.items()}
        self._shown[live.name] = live.live
        # A file that was already lost must not stop the switch that repairs or replaces it.
        for address in state.served if state.live in self._shown.values() else state.expires:
            if not ours[file_name(address)].exists():
                del ours[file_name(address)]
        restamp(
            [file for name, file in ours.items() if not _same(self._place(live, name), file)], self._own_files(live)
        )
        for host in state.hosts:
            make_folder(root / host)
        for name, source in (ours | self._foreign(live, state)).items():
            make_folder((root / name).parent)
            try:
                os.link(source, root / name, follow_symlinks=False)
            except PermissionError:  # Linux refuses a hard link to another user's file.
                shutil.copy2(source, root / name, follow_symlinks=False)
        for folder, _, _ in os.walk(root):
            sync(Path(folder))
        return root

    def _link(self, link: Path, target: Path) -> None:
        (new := self._work / link.name).symlink_to(target)
        if link.is_dir() and not link.is_symlink():
            link.rmdir()
        new.replace(link)


def _file_key(digest: str) -> str:
    return f"store/files/{digest}"


def _is_vacant(path: Path) -> bool:
    return not path.is_symlink() and (not path.exists() or (path.is_dir() and not any(path.iterdir())))


def _not_ours(path: Path) -> PublishError:
    return PublishError(
        f"{path} holds files that sitecanon did not write, and is left as it is. Give --out a folder of its own,"
        " or write into a site's folder with --into."
    )


def _is_copy(one: Path, other: Path) -> bool:
    return _same(one, other) or (one.is_file() and other.is_file() and filecmp.cmp(one, other, shallow=False))


def _same(one: Path, other: Path) -> bool:
    try:
        return os.path.samestat(one.lstat(), other.lstat())
    except (FileNotFoundError, NotADirectoryError):
        return False
