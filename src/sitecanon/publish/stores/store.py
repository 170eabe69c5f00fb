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
_Answer = TypeVar("_Answer")


class LockedError(PublishError):
    """Another run is publishing to the same place."""

    @classmethod
    def at(cls, place: str) -> Self:
        return cls(f"Another run is at work in {place}. Try again when it has finished.")


class Store(Protocol):
    """A folder or a bucket. A key is a relative path with `/` between its parts."""

    base: str
    """The folder or the `s3://` address, for messages."""
    timeout: timedelta
    """How long a state that is not live may still belong to a run in progress."""
    switches_root: bool
    """Whether a switch replaces the whole web root. If not, it replaces the index, and a file is served once stored."""

    def lock(self, name: str = "lock") -> AbstractContextManager[Path]:
        """Keep out others who ask for that lock, where possible, and give a folder from which `put` is cheap."""

    def file_keys(self, address: str, digest: str, main_host: str) -> tuple[str, ...]:
        """Where the file that is served at `address` is kept. Each key holds a copy."""

    def read(self, key: str) -> bytes | None: ...

    def fetch(self, key: str, folder: Path) -> Path | None:
        """A local file to read, downloaded into `folder` if need be."""

    def names(self, prefix: str) -> list[str]: ...

    def holds(self, key: str, digest: str) -> bool: ...

    def put(self, key: str, file: Path, digest: str) -> None:
        """Store `file` atomically and durably, and read it back. The file may be moved."""

    def delete(self, key: str) -> None: ...

    def switched_to(self) -> str | None:
        """The name of the state that the web root itself says is live."""

    def admit(self, live: State, state: State) -> None:
        """Refuse a `state` that would overwrite what someone else put under the web root."""

    def serves(self, state: State) -> bool:
        """Whether the web root shows the live `state` whole, given that its stored files are sound."""

    def switch(self, live: State, state: State, entry_files: Mapping[str, bytes]) -> None:
        """Make `state` live in one step. In a bucket, `complete` then brings the other hosts along."""

    def complete(self, live: State, entry_files: Mapping[str, bytes]) -> None:
        """Serve those of the live state's indexes and robots.txt files that its switch has not yet."""

    def retire(self, state: State, live: State) -> bool:
        """Remove what a switch made for `state`. False means not yet."""


def store_address(out: str) -> str:
    """`out` as an `s3://` address or an absolute folder."""
    if out.startswith("s3://"):
        return out.rstrip("/")
    # With one slash too, which is what pathlib makes of an address. It would become a local folder named "s3:".
    if scheme := re.match(r"[A-Za-z][\w+.-]+:/+", out):
        raise RuleError(f"--out: {scheme[0]} is not supported. Give a folder, or s3://bucket/prefix.")
    # Path.resolve raises on a loop of links.
    if inside := re.match(rf"(.*?)/{ROOTS}/{STATE_NAME.pattern}(?:/|$)", os.path.realpath(out)):
        raise RuleError(f"--out: {out} lies in the web root of a release folder. Give the folder itself: {inside[1]}")
    return str(Path(out).absolute())


def state_key(name: str) -> str:
    return f"{STATES}/{name}.json"


def manifest_key(release: str) -> str:
    return f"store/releases/{release}.json"


def list_key(url_list: str) -> str:
    return f"store/lists/{url_list}"


def file_name(address: str) -> str:
    """The name at which a web server looks for a URL path, or for a host's name and a path."""
    name = unquote(address).removeprefix("/")
    if "\0" in name or {"", ".", ".."} & set(name.split("/")):
        raise PublishError(f'"{address}" cannot be a file under the web root. Change sitemap.index or sitemap.files.')
    return name


def is_deletable(key: str) -> bool:
    """Tell whether a key is one that sitecanon writes, so that a damaged state cannot have anything else deleted."""
    return key.startswith(_OWNED) and not {"", ".", ".."} & set(key.split("/")) and "\0" not in key


def digest_of(file: Path) -> str | None:
    try:
        with file.open("rb") as stream:
            return file_digest(stream, "sha256").hexdigest()
    except (FileNotFoundError, IsADirectoryError):
        return None


def in_threads(
    work: Callable[[_Item], _Answer], items: Iterable[_Item], stage: str = "", progress: Progress = quiet
) -> list[_Answer]:
    """Hashing, syncing and transfers all release the interpreter's lock."""
    todo, answers = list(items), []
    with ThreadPoolExecutor(8) as pool:
        for answer in pool.map(work, todo):
            answers.append(answer)
            progress(stage, len(answers), len(todo))
    return answers
