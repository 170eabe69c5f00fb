"""What publishing needs of a place that keeps releases, and the keys under which it keeps them."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from datetime import timedelta
from hashlib import file_digest
from pathlib import Path
from typing import Protocol, Self, TypeVar
from urllib.parse import unquote

from sitecanon.errors import PublishError, RuleError
from sitecanon.progress import Progress, quiet
from sitecanon.publish.stores.state import STATE_NAME, State

STATES = "store/states"
ROOTS = "store/roots"
LAST_LIVE = "store/live"
"""Names the state that was last seen live, for when someone has deleted the web root or its index."""
PEAKS = "store/peaks.json"
COPIES = "store/into.json"

_OWNED = ("store/files/", "store/lists/", "store/releases/", "public/", "hosts/")

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class LockedError(PublishError):
    """Another run is publishing to the same place."""

    @classmethod
    def at(cls, place: str) -> Self:
        return cls(f"Another run is at work in {place}. Try again when it has finished.")


class Store(Protocol):
    """A folder or a bucket. A key is a relative path with `/` between its parts."""

    base: str
    """The folder or the `s3://` URL, for messages."""
    timeout: timedelta
    """How long a state that is not live may still belong to a run in progress."""
    switches_root: bool
    """Whether a switch replaces the whole web root. If not, it replaces the index, and a file is served once stored."""

    def lock(self, name: str = "lock") -> AbstractContextManager[Path]:
        """Keep out others who ask for that lock, where possible, and give a folder from which `put` is cheap."""

    def file_keys(self, address: str, digest: str, main_host: str) -> tuple[str, ...]:
        """Give the keys of the file that is served at `address`. Each key holds a copy."""

    def read(self, key: str) -> bytes | None: ...

    def fetch(self, key: str, folder: Path) -> Path | None:
        """Give a local file to read, downloaded into `folder` if need be, or None if there is no such key."""

    def names(self, prefix: str) -> list[str]:
        """List the names of the keys under the folder `prefix`, without it."""

    def holds(self, key: str, digest: str) -> bool:
        """Tell whether the key exists, and its content has this SHA-256."""

    def put(self, key: str, file: Path, digest: str) -> None:
        """Store `file` atomically and durably, and read it back. The file may be moved."""

    def delete(self, key: str) -> None: ...

    def switched_to(self) -> str | None:
        """Give the name of the state that the web root itself says is live."""

    def admit(self, live: State, state: State) -> None:
        """Refuse a `state` that would overwrite what someone else put under the web root."""

    def serves(self, state: State) -> bool:
        """Tell whether the web root shows the live `state` whole, given that its stored files are sound."""

    def switch(self, live: State, state: State, entry_files: Mapping[str, bytes]) -> None:
        """Make `state` live in one step. In a bucket, `complete` then brings the other hosts along.

        `entry_files` are the files at which a crawler starts, each host's index and robots.txt, by address.
        """

    def complete(self, live: State, entry_files: Mapping[str, bytes]) -> None:
        """Serve those of the live state's indexes and robots.txt files that its switch has not yet."""

    def retire(self, state: State, live: State) -> bool:
        """Remove what a switch made for `state`. False means not yet."""


def store_location(out: str) -> str:
    """Normalise `out` to an `s3://` URL or an absolute folder. Raises `RuleError` where no store can be."""
    if out.startswith("s3://"):
        return out.rstrip("/")
    # With one slash too, which is what pathlib makes of a URL. It would become a local folder named "s3:".
    scheme = re.match(r"[A-Za-z][\w+.-]+:/+", out)
    if scheme:
        raise RuleError(f"--out: {scheme[0]} is not supported. Give a folder, or s3://bucket/prefix.")
    # Path.resolve raises on a loop of links.
    inside = re.match(rf"(.*?)/{ROOTS}/{STATE_NAME.pattern}(?:/|$)", os.path.realpath(out))
    if inside:
        raise RuleError(f"--out: {out} lies in the web root of a release folder. Give the folder itself: {inside[1]}")
    return str(Path(out).absolute())


def state_key(name: str) -> str:
    return f"{STATES}/{name}.json"


def manifest_key(release: str) -> str:
    return f"store/releases/{release}.json"


def list_key(url_list: str) -> str:
    return f"store/lists/{url_list}"


def file_name(address: str) -> str:
    """Give the name at which a web server looks for a URL path, or for a host's name and a path."""
    name = unquote(address).removeprefix("/")
    if not _is_plain_path(name):
        raise PublishError(f'"{address}" cannot be a file under the web root. Change sitemap.index or sitemap.files.')
    return name


def is_deletable(key: str) -> bool:
    """Tell whether a key is one that sitecanon writes, so that a damaged state cannot have anything else deleted."""
    return key.startswith(_OWNED) and _is_plain_path(key)


def _is_plain_path(path: str) -> bool:
    """Tell whether a path has no NUL, and no segment that is empty, `.` or `..`."""
    return "\0" not in path and {"", ".", ".."}.isdisjoint(path.split("/"))


def digest_of(file: Path) -> str | None:
    """Compute a file's SHA-256, or give None if there is no such file."""
    try:
        with file.open("rb") as stream:
            return file_digest(stream, "sha256").hexdigest()
    except (FileNotFoundError, IsADirectoryError):
        return None


def in_threads(
    work: Callable[[_Item], _Result], items: Iterable[_Item], stage: str = "", progress: Progress = quiet
) -> list[_Result]:
    """Call `work` on every item in a pool of threads, and give the results in order.

    Hashing, syncing and transfers all release the interpreter's lock.
    """
    todo = list(items)
    results = []
    with ThreadPoolExecutor(8) as pool:
        for result in pool.map(work, todo):
            results.append(result)
            progress(stage, len(results), len(todo))
    return results
