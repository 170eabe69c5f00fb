"""Releases in a folder: `public` is a link to a web root of hard links, and a switch renames a new link over it."""

import os
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path

from filelock import FileLock, Timeout

from sitecanon.errors import PublishError
from sitecanon.publish.state import STATE_NAME, State
from sitecanon.publish.store import ROOTS, LockedError, digest_of, file_name


class DiskStore:
    timeout = timedelta(0)
    switches_root = True

    def __init__(self, folder: Path) -> None:
        self.base = str(folder)
        self._folder = folder
        self._public = folder / "public"
        self._work = folder / "store" / "sitecanon-work"
        self._shown: dict[str, str | None] = {}  # The states that this run switched from, and their releases.

    @contextmanager
    def lock(self) -> Iterator[Path]:
        self.switched_to()  # Refuse someone else's folder before writing anything into it.
        _make_folder(self._work.parent)
        lock = FileLock(self._work.with_name("lock"))
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise LockedError(f"Another run is publishing to {self.base}. Try again when it has finished.") from None
        try:
            shutil.rmtree(self._work, ignore_errors=True)
            self._work.mkdir()
            yield self._work
        finally:
            shutil.rmtree(self._work, ignore_errors=True)
            lock.release()

    def file_key(self, path: str, digest: str) -> str:
        return f"store/files/{digest}"

    def read(self, key: str) -> bytes | None:
        try:
            return (self._folder / key).read_bytes()
        except FileNotFoundError:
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
        _sync(file)
        if digest_of(file) != digest:
            raise PublishError(f"{target} did not read back as it was written. Check the disk.")
        _make_folder(target.parent)
        file.replace(target)
        _sync(target.parent)

    def delete(self, key: str) -> None:
        (self._folder / key).unlink(missing_ok=True)

    def switched_to(self) -> str | None:
        if self._public.is_symlink():
            target = self._public.readlink()
            if str(target.parent) == ROOTS and STATE_NAME.fullmatch(target.name):
                return target.name
        elif not self._public.exists() or (self._public.is_dir() and not any(self._public.iterdir())):
            return None
        raise PublishError(
            f"{self._public} holds files that sitecanon did not write, and is left as it is. "
            "Move it away, or give --out a folder of its own."
        )

    def admit(self, live: State, state: State) -> None:
        if clashes := set(self._foreign(live)) & set(map(file_name, state.served)):
            raise PublishError(f"{self._public / min(clashes)} was not written by sitecanon. Move it away.")

    def serves(self, state: State) -> bool:
        live = {path: digest for path, digest in state.served.items() if path not in state.expires}
        return self._has_index(state) and all(
            _same(self._public / file_name(path), self._file(digest)) for path, digest in live.items()
        )

    def switch(self, live: State, state: State, index: bytes) -> None:
        if state.index and not self._has_index(state):
            (file := self._work / "index").write_bytes(index)
            self.put(self.file_key(state.index, state.served[state.index]), file, state.served[state.index])
        self._show(live, state)

    def retire(self, state: State, live: State) -> bool:
        if state.name == live.parent or state.name in self._shown:
            return False  # A request may have followed the link to it a moment ago.
        root = self._root(state)
        carried = [name for name in self._foreign(state) if _same(root / name, self._root(live) / name)]
        for name in (*map(file_name, state.served), *carried):
            with suppress(FileNotFoundError, NotADirectoryError):
                (root / name).unlink()
        for folder, _, _ in os.walk(root, topdown=False):
            with suppress(OSError):  # What remains is the only copy of someone else's file.
                Path(folder).rmdir()
        return True

    def _root(self, state: State) -> Path:
        return self._folder / ROOTS / (state.name or "none")

    def _file(self, digest: str) -> Path:
        return self._folder / self.file_key("", digest)

    def _has_index(self, state: State) -> bool:
        digest = state.served[state.index or ""]
        return digest_of(self._file(digest)) == digest

    def _foreign(self, state: State) -> list[str]:
        """What others have put into a web root, such as robots.txt."""
        root, ours = self._root(state), set(map(file_name, state.served))
        names = (str(file.relative_to(root)) for file in root.rglob("*") if file.is_symlink() or not file.is_dir())
        return [name for name in names if name not in ours]

    def _show(self, live: State, state: State) -> None:
        old, new = self._root(live), self._root(state)
        ours = {file_name(path): self._file(digest) for path, digest in state.served.items()}
        self._shown[live.name] = live.live
        # A file that was already lost must not stop the switch that repairs or replaces it.
        for path in state.served if state.live in self._shown.values() else state.expires:
            if not ours[file_name(path)].exists():
                del ours[file_name(path)]
        _restamp(ours, old, map(file_name, live.served))
        _make_folder(new)
        for name, source in (ours | {name: old / name for name in self._foreign(live)}).items():
            _make_folder((new / name).parent)
            os.link(source, new / name, follow_symlinks=False)
        for folder, _, _ in os.walk(new):
            _sync(Path(folder))

        link = self._work / "public"
        link.symlink_to(new.relative_to(self._folder))
        if self._public.is_dir() and not self._public.is_symlink():
            self._public.rmdir()
        link.replace(self._public)
        with suppress(OSError):  # The release is live now, so this must not report that it is not.
            _sync(self._folder)


def _restamp(files: dict[str, Path], old_root: Path, old_names: Iterable[str]) -> None:
    """Date each new file later than any that was served before.

    nginx's ETag is the size and the second of modification, so new bytes that share both would get a 304.
    """
    earlier = (int(file.lstat().st_mtime) for name in old_names if (file := old_root / name).exists())
    stamp = max(int(time.time()), max(earlier, default=0) + 1)
    for name, file in files.items():
        if not _same(old_root / name, file):
            os.utime(file, (stamp, stamp))


def _same(one: Path, other: Path) -> bool:
    try:
        return os.path.samestat(one.lstat(), other.lstat())
    except (FileNotFoundError, NotADirectoryError):
        return False


def _make_folder(folder: Path) -> None:
    """Make `folder` and its missing parents, open to a web server's user whatever the umask."""
    if folder.is_dir():
        return
    _make_folder(folder.parent)
    folder.mkdir(exist_ok=True)
    folder.chmod(folder.stat().st_mode | 0o755)
    _sync(folder.parent)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
