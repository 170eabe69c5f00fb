"""Releases in a bucket. There is no lock: the switch is a put of the first index, which only one rival can win.

The other indexes and robots.txt files follow. Each names its state, so the next run can tell which are behind.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, suppress
from datetime import timedelta
from functools import partial
from pathlib import Path
from threading import Semaphore
from typing import TYPE_CHECKING, NoReturn

from sitecanon.errors import PublishError
from sitecanon.publish.stores.archive import all_states
from sitecanon.publish.stores.bucket import Bucket, ConflictError, Head, ignored_profile
from sitecanon.publish.stores.records import dump_state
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
from sitecanon.retries import Retries
from sitecanon.scratch import Scratch

if TYPE_CHECKING:
    from obstore import PutMode

_NO_SUCH_ETAG = f'"{0:032}"'
_ON_CONFLICT = Retries(on=ConflictError, attempts=4, growth=4)
"""S3 answers 409 where two requests for one key overlap, and asks for a retry."""


class S3Store:
    """A `Store` in a bucket."""

    timeout = timedelta(days=1)
    switches_root = False

    def __init__(self, url: str, scratch: Scratch, warn: Callable[[str], None], bucket: Bucket | None = None) -> None:
        """Set up a client unless `bucket` is one, and `warn` if the credentials are only in an AWS profile."""
        self.base = url
        self._scratch = scratch
        self._warn = warn
        self._bucket = bucket or Bucket(url)
        self._seen: dict[str, Head | None] = {}  # The first indexes, as they were before the sources were read.
        self._uploads = Semaphore(4)  # Each holds its whole file in memory.
        warning = ignored_profile()
        if warning:
            warn(warning)

    def lock(self, name: str = "lock") -> AbstractContextManager[Path]:
        return self._scratch.folder()

    def file_keys(self, address: str, digest: str, main_host: str) -> tuple[str, ...]:
        """Give the file's keys. A bucket has no links, so `public/` holds copies of the main host's files."""
        host, _, path = address.partition("/")
        own_key = f"hosts/{file_name(address)}"
        return (f"public/{file_name(path)}", own_key) if host == main_host else (own_key,)

    def read(self, key: str) -> bytes | None:
        return self._bucket.read(key)

    def fetch(self, key: str, folder: Path) -> Path | None:
        data = self.read(key)
        if data is None:
            return None
        file = folder / key.replace("/", "-")
        file.write_bytes(data)
        return file

    def names(self, prefix: str) -> list[str]:
        return self._bucket.names(prefix)

    def holds(self, key: str, digest: str) -> bool:
        return self._is_intact(key, self._bucket.head(key), digest)

    def put(self, key: str, file: Path, digest: str) -> None:
        """Upload `file` and download it again. Raise PublishError unless both have `digest`."""
        # Checked first, because a repair overwrites a name that is being served.
        if digest_of(file) != digest:
            raise PublishError(f"{file} did not read back as it was written. Check the disk.")
        with self._uploads:
            self._bucket.put(key, file)
            # A rival may have written those since.
            if self._bucket.digest_of(key) != digest and key not in (LAST_LIVE, PEAKS, COPIES):
                raise PublishError(f"{self.base}/{key} did not read back as it was written. Check the object store.")

    def delete(self, key: str) -> None:
        """Delete the object, but only if sitecanon wrote it."""
        head = self._bucket.head(key)
        if head and head.digest:
            self._bucket.delete(key)

    def switched_to(self) -> str | None:
        """Give the newest state that a first index names, and remember those indexes, to notice a rival by."""
        first_keys = {key for state in all_states(self) for key in list(self._entry_keys(state))[:2]}
        self._seen = {key: self._bucket.head(key) for key in first_keys}
        named = (head.state for head in self._seen.values() if head and head.state)
        return max(filter(STATE_NAME.fullmatch, named), default=None)

    def admit(self, live: State, state: State) -> None:
        """Raise if another run has switched since `live`, or someone else's index or robots.txt is in the way."""
        self._refuse_rival(live)
        ours = {key for address in live.served for key in self.file_keys(address, "", live.main_host)}
        for key in self._entry_keys(state):
            if key in ours:
                continue
            head = self._bucket.head(key)
            if head and not head.state:
                raise PublishError(f"{self.base}/{key} was not written by sitecanon. Move it away.")

    def serves(self, state: State) -> bool:
        return not any(self._outdated_entry_keys(state))

    def switch(self, live: State, state: State, entry_files: Mapping[str, bytes]) -> None:
        """Make `state` live by a conditional put of its first index, and then put the other hosts' entry files.

        Raises LockedError if another run has switched first.
        """
        key, address = next(iter(self._entry_keys(state).items()))
        self._warn_if_conditions_ignored(state)
        try:
            _ON_CONFLICT.call(partial(self._put_first_index, key, entry_files[address], live, state))
        except ConflictError as error:
            self._fail_unswitched(live, error)
        try:
            self.complete(state, entry_files)
        except PublishError as error:
            raise PublishError(f"{key} was switched, but not yet every host. The next run does that. {error}") from None

    def complete(self, live: State, entry_files: Mapping[str, bytes]) -> None:
        """Put each index and robots.txt that is not yet that of `live`. Stop if a later run has switched."""
        for key, address in self._outdated_entry_keys(live):
            if key not in live.stored:
                continue
            is_still_live = _ON_CONFLICT.call(partial(self._catch_up, key, entry_files[address], live))
            if not is_still_live:
                return

    def retire(self, state: State, live: State) -> bool:
        return True

    def _put_first_index(self, key: str, index: bytes, live: State, state: State) -> None:
        """Switch from `live` to `state` by one conditional put. Raises `LockedError` if a rival has switched."""
        head = self._bucket.head(key)
        self._refuse_rival(live)
        if _is_later(head, live):
            raise self._lost_race()
        try:
            self._bucket.put(key, index, state.name, _unless_changed(head))
        except PublishError as error:
            # The put may have landed although its response was lost, and a retry then fails the condition.
            head = self._bucket.head(key)
            if head and head.state == state.name:
                return
            if isinstance(error, ConflictError):
                raise
            self._fail_unswitched(live, error)

    def _fail_unswitched(self, live: State, error: PublishError) -> NoReturn:
        self._refuse_rival(live)
        raise PublishError(f"The index was not switched. {error}") from None

    def _catch_up(self, key: str, content: bytes, live: State) -> bool:
        """Put one index or robots.txt of the live state. Gives False where a later run has switched since."""
        head = self._bucket.head(key)
        if _is_later(head, live):
            return False
        self._bucket.put(key, content, live.name, _unless_changed(head))
        return True

    def _entry_keys(self, state: State) -> dict[str, str]:
        """Give the address of each index and robots.txt, by key, in the order in which they switch."""
        return {key: address for address in state.entry_points for key in self.file_keys(address, "", state.main_host)}

    def _outdated_entry_keys(self, state: State) -> Iterator[tuple[str, str]]:
        """Find the key and the address of each index and robots.txt that is not yet that of `state`."""
        keys = self._entry_keys(state)
        for (key, address), head in zip(keys.items(), in_threads(self._bucket.head, keys), strict=True):
            if not (head and head.state == state.name and self._is_intact(key, head, state.served[address])):
                yield key, address

    def _is_intact(self, key: str, head: Head | None, digest: str) -> bool:
        """Tell whether the object with this `head` has the content that `digest` stands for.

        An ETag is the content's MD5 unless the store encrypts with its own keys. Then only a download can tell.
        """
        if head is None or head.digest != digest:
            return False
        return (head.e_tag or "").strip('"') == head.md5 or self._bucket.digest_of(key) == digest

    def _refuse_rival(self, live: State) -> None:
        """Raise `LockedError` if the first index has changed since this run read the live state."""
        key = next(iter(self._entry_keys(live)), None)
        if key and self._bucket.head(key) != self._seen.get(key):
            raise self._lost_race()

    def _lost_race(self) -> LockedError:
        return LockedError(f"Another run published to {self.base} in the meantime, and its release stands.")

    def _warn_if_conditions_ignored(self, state: State) -> None:
        """Warn if the store ignores a put's condition. Putting the state's record again shows that harmlessly."""
        unmet: dict[str, PutMode] = {"If-None-Match": "create", "If-Match": {"e_tag": _NO_SUCH_ETAG}}
        for header, condition in unmet.items():
            with suppress(ConflictError):
                self._bucket.put(state_key(state.name), dump_state(state), condition=condition)
                self._warn(
                    f"{self.base} ignores conditional puts ({header}), so of two builds at once neither would lose."
                    " Make sure that only one runs at a time."
                )
                return


def _is_later(head: Head | None, state: State) -> bool:
    """Tell whether an object was written for a later state than `state`."""
    return bool(head and head.state and head.state > state.name)


def _unless_changed(head: Head | None) -> "PutMode":
    return {"e_tag": head.e_tag} if head else "create"
