"""Releases in a bucket. There is no lock: the switch is a put of the first index, which only one rival can win.

The other indexes and robots.txt files follow. Each names its state, so the next run can tell which are behind.
"""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, suppress
from datetime import timedelta
from pathlib import Path
from threading import Semaphore
from typing import TYPE_CHECKING

from sitecanon.errors import PublishError
from sitecanon.publish.stores.archive import all_states
from sitecanon.publish.stores.bucket import Bucket, ConflictError, Head, ignored_profile
from sitecanon.publish.stores.state import STATE_NAME, State
from sitecanon.publish.stores.store import (
    COPIES,
    LAST_LIVE,
    PEAKS,
    LockedError,
    digest_of,
    file_name,
    in_threads,
    state_key,
)
from sitecanon.scratch import Scratch

if TYPE_CHECKING:
    from obstore import PutMode

# S3 answers 409 where two requests for one key overlap, and asks for a retry.
_RETRY_SECONDS = (0.2, 1, 3)
_NO_SUCH_ETAG = f'"{0:032}"'


class S3Store:
    timeout = timedelta(days=1)
    switches_root = False

    def __init__(self, address: str, scratch: Scratch, warn: Callable[[str], None]) -> None:
        self.base = address
        self._scratch = scratch
        self._warn = warn
        self._bucket = Bucket(address)
        self._seen: dict[str, Head | None] = {}  # The first indexes, as they were before the sources were read.
        self._uploads = Semaphore(4)  # Each holds its whole file in memory.
        if doubt := ignored_profile():
            warn(doubt)

    def lock(self, name: str = "lock") -> AbstractContextManager[Path]:
        return self._scratch.folder()

    def file_keys(self, address: str, digest: str, main_host: str) -> tuple[str, ...]:
        """A bucket has no links, so `public/` holds copies of the main host's files."""
        host, _, path = address.partition("/")
        return (*([f"public/{file_name(path)}"] * (host == main_host)), *([f"hosts/{file_name(address)}"] * bool(host)))

    def read(self, key: str) -> bytes | None:
        return self._bucket.read(key)

    def fetch(self, key: str, folder: Path) -> Path | None:
        if (data := self.read(key)) is None:
            return None
        (file := folder / key.replace("/", "-")).write_bytes(data)
        return file

    def names(self, prefix: str) -> list[str]:
        return self._bucket.names(prefix)

    def holds(self, key: str, digest: str) -> bool:
        return self._is_intact(key, self._bucket.head(key), digest)

    def put(self, key: str, file: Path, digest: str) -> None:
        # Checked first, because a repair overwrites a name that is being served.
        if digest_of(file) != digest:
            raise PublishError(f"{file} did not read back as it was written. Check the disk.")
        with self._uploads:
            self._bucket.put(key, file)
            # A rival may have written those since.
            if self._bucket.digest_of(key) != digest and key not in (LAST_LIVE, PEAKS, COPIES):
                raise PublishError(f"{self.base}/{key} did not read back as it was written. Check the object store.")

    def delete(self, key: str) -> None:
        if (head := self._bucket.head(key)) and head.digest:
            self._bucket.delete(key)

    def switched_to(self) -> str | None:
        firsts = {key for state in all_states(self) for key in [*self._entry_keys(state)][:2]}
        self._seen = {key: self._bucket.head(key) for key in firsts}
        named = (head.state for head in self._seen.values() if head and head.state)
        return max(filter(STATE_NAME.fullmatch, named), default=None)

    def admit(self, live: State, state: State) -> None:
        self._refuse_rival(live)
        ours = {key for address in live.served for key in self.file_keys(address, "", live.main_host)}
        for key in (key for key in self._entry_keys(state) if key not in ours):
            if (head := self._bucket.head(key)) and not head.state:
                raise PublishError(f"{self.base}/{key} was not written by sitecanon. Move it away.")

    def serves(self, state: State) -> bool:
        return not any(self._behind(state))

    def switch(self, live: State, state: State, entry_files: Mapping[str, bytes]) -> None:
        key, address = next(iter(self._entry_keys(state).items()))
        self._test_conditions(state)
        for pause in (*_RETRY_SECONDS, None):
            head = self._bucket.head(key)
            self._refuse_rival(live)
            if head and head.state and head.state > live.name:
                raise self._lost()
            try:
                self._bucket.put(key, entry_files[address], state.name, _unless_changed(head))
                break
            except PublishError as error:
                # The put may have landed although its answer was lost, and a retry then fails the condition.
                if (head := self._bucket.head(key)) and head.state == state.name:
                    break
                if pause is None or not isinstance(error, ConflictError):
                    self._refuse_rival(live)
                    raise PublishError(f"The index was not switched. {error}") from None
                time.sleep(pause)
        try:
            self.complete(state, entry_files)
        except PublishError as error:
            raise PublishError(f"{key} was switched, but not yet every host. The next run does that. {error}") from None

    def complete(self, live: State, entry_files: Mapping[str, bytes]) -> None:
        for key, address, head in self._behind(live) if live.format > 1 else ():
            for pause in (*_RETRY_SECONDS, None):
                if head and head.state and head.state > live.name:  # A later run has switched since.
                    return
                try:
                    self._bucket.put(key, entry_files[address], live.name, _unless_changed(head))
                    break
                except ConflictError:
                    if pause is None:
                        raise
                    time.sleep(pause)
                    head = self._bucket.head(key)

    def retire(self, state: State, live: State) -> bool:
        return True

    def _entry_keys(self, state: State) -> dict[str, str]:
        """The address of each index and robots.txt, by key, in the order in which they switch."""
        return {key: address for address in state.entry_points for key in self.file_keys(address, "", state.main_host)}

    def _behind(self, state: State) -> Iterator[tuple[str, str, Head | None]]:
        keys = self._entry_keys(state)
        for (key, address), head in zip(keys.items(), in_threads(self._bucket.head, keys), strict=True):
            if not (head and head.state == state.name and self._is_intact(key, head, state.served[address])):
                yield key, address, head

    def _is_intact(self, key: str, head: Head | None, digest: str) -> bool:
        """An ETag is the content's MD5 unless the store encrypts with its own keys. Then only a download can tell."""
        if head is None or head.digest != digest:
            return False
        return (head.e_tag or "").strip('"') == head.md5 or self._bucket.digest_of(key) == digest

    def _refuse_rival(self, live: State) -> None:
        if (key := next(iter(self._entry_keys(live)), None)) and self._bucket.head(key) != self._seen.get(key):
            raise self._lost()

    def _lost(self) -> LockedError:
        return LockedError(f"Another run published to {self.base} in the meantime, and its release stands.")

    def _test_conditions(self, state: State) -> None:
        """Some stores ignore a condition. Putting the state's record again shows that, and changes nothing."""
        unmet: dict[str, PutMode] = {"If-None-Match": "create", "If-Match": {"e_tag": _NO_SUCH_ETAG}}
        for header, condition in unmet.items():
            with suppress(ConflictError):
                self._bucket.put(state_key(state.name), state.dumps(), condition=condition)
                self._warn(
                    f"{self.base} ignores conditional puts ({header}), so of two builds at once neither would lose."
                    " Make sure that only one runs at a time."
                )
                return


def _unless_changed(head: Head | None) -> "PutMode":
    return {"e_tag": head.e_tag} if head else "create"
