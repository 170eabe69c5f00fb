"""Releases in a bucket. There is no lock: the switch is a put of the index that only one rival can win."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Semaphore
from typing import TYPE_CHECKING

from obstore import exceptions, store

from sitecanon.errors import PublishError, RuleError
from sitecanon.publish.archive import all_states
from sitecanon.publish.state import State
from sitecanon.publish.store import LAST_LIVE, LockedError, digest_of, file_name

if TYPE_CHECKING:
    from obstore import PutMode

_DIGEST, _STATE = "sitecanon-sha256", "sitecanon-state"
_TYPES = {".gz": "application/gzip", ".json": "application/json", ".parquet": "application/vnd.apache.parquet"}
_FOREVER, _REVALIDATE, _PRIVATE = "public, max-age=31536000, immutable", "no-cache", "private, no-store"


@dataclass(frozen=True)
class _Head:
    e_tag: str | None
    digest: str | None
    """None where someone else wrote the object: any put replaces all of its metadata."""
    state: str | None


class S3Store:
    timeout = timedelta(days=1)
    switches_root = False

    def __init__(self, address: str, temp: Path | None) -> None:
        self.base, self._temp = address, temp
        bucket, _, prefix = address.removeprefix("s3://").partition("/")
        if not re.fullmatch(r"[\w.-]+", bucket):
            raise RuleError("--out: write s3://bucket/prefix, with the credentials in the AWS_* environment variables.")
        plain = any(
            value.startswith("http://") for name, value in os.environ.items() if name.startswith("AWS_ENDPOINT")
        )
        try:
            self._bucket = store.S3Store(
                bucket,
                prefix=prefix or None,
                client_options={"allow_http": plain, "timeout": "300s", "read_timeout": "60s"},
                retry_config={"max_retries": 4},
            )
        except (exceptions.BaseError, ValueError) as error:
            raise RuleError(f"--out: {address} cannot be used: {_reason(error)}") from None
        self._indexes: dict[str, _Head | None] = {}
        self._uploads = Semaphore(4)  # Each holds its whole file in memory.

    @contextmanager
    def lock(self) -> Iterator[Path]:
        with TemporaryDirectory(prefix="sitecanon-", dir=self._temp, ignore_cleanup_errors=True) as work:
            yield Path(work)

    def file_key(self, path: str, digest: str) -> str:
        return f"public/{file_name(path)}"

    def read(self, key: str) -> bytes | None:
        with self._explaining(), suppress(FileNotFoundError, exceptions.NotFoundError):
            return bytes(self._bucket.get(key).bytes())
        return None

    def fetch(self, key: str, folder: Path) -> Path | None:
        if (data := self.read(key)) is None:
            return None
        (file := folder / key.replace("/", "-")).write_bytes(data)
        return file

    def names(self, prefix: str) -> list[str]:
        with self._explaining():
            return [found["path"].removeprefix(f"{prefix}/") for page in self._bucket.list(prefix) for found in page]

    def holds(self, key: str, digest: str) -> bool:
        return (head := self._head(key)) is not None and head.digest == digest

    def put(self, key: str, file: Path, digest: str) -> None:
        # Checked first, because a repair overwrites a name that is being served.
        if digest_of(file) != digest:
            raise PublishError(f"{file} did not read back as it was written. Check the disk.")
        attributes = _attributes(key, digest, _FOREVER if key.startswith("public/") else _PRIVATE)
        with self._uploads, self._explaining():
            # In one piece, because the parts of a killed upload would stay in the bucket unseen.
            self._bucket.put(key, file, attributes=attributes, use_multipart=False)
            stored = sha256()
            for chunk in self._bucket.get(key).stream(min_chunk_size=2**20):
                stored.update(chunk)
        if stored.hexdigest() != digest and key != LAST_LIVE:  # A rival may have written that one since.
            raise PublishError(f"{self.base}/{key} did not read back as it was written. Check the object store.")

    def delete(self, key: str) -> None:
        if (head := self._head(key)) and head.digest:
            with self._explaining():
                self._bucket.delete(key)

    def switched_to(self) -> str | None:
        paths = {state.index for state in all_states(self) if state.index}
        self._indexes = {path: self._head(self.file_key(path, "")) for path in paths}
        return max((head.state for head in self._indexes.values() if head and head.state), default=None)

    def admit(self, live: State, state: State) -> None:
        self._condition(live, state)

    def serves(self, state: State) -> bool:
        return (head := self._indexes.get(state.index or "")) is not None and head.state == state.name

    def switch(self, live: State, state: State, index: bytes) -> None:
        key = self.file_key(state.index or "", "")
        attributes = _attributes(key, sha256(index).hexdigest(), _REVALIDATE) | {_STATE: state.name}
        condition = self._condition(live, state)
        try:
            with self._explaining():
                self._bucket.put(key, index, attributes=attributes, mode=condition, use_multipart=False)
        except PublishError as error:
            # The put may have landed although its answer was lost, and a retry then fails the condition.
            if (head := self._head(key)) and head.state == state.name:
                return
            self._condition(live, state)
            raise PublishError(f"The index was not switched. {error}") from None

    def retire(self, state: State, live: State) -> bool:
        return True

    def _condition(self, live: State, state: State) -> "PutMode":
        """The version of the index that the switch may replace, which is the one seen before the build."""
        rival = LockedError(f"Another run published to {self.base} in the meantime, and its release stands.")
        heads = {path: self._head(self.file_key(path, "")) for path in {live.index, state.index} if path}
        if live.index and heads[live.index] != self._indexes.get(live.index):
            raise rival
        if (head := heads[state.index or ""]) is None:
            return "create"
        if state.index in live.served:
            return {"e_tag": head.e_tag}
        if head.state:
            raise rival
        raise PublishError(f"{self.base}/public{state.index} was not written by sitecanon. Move it away.")

    def _head(self, key: str) -> _Head | None:
        with self._explaining(), suppress(FileNotFoundError, exceptions.NotFoundError):
            found = self._bucket.get(key, options={"head": True})
            return _Head(found.meta["e_tag"], found.attributes.get(_DIGEST), found.attributes.get(_STATE))
        return None

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (exceptions.BaseError, OSError, ValueError) as error:
            raise PublishError(
                f"{self.base}: {_reason(error)}. Check the bucket's name and the AWS_* environment variables."
            ) from None


def _attributes(key: str, digest: str, cache: str) -> dict[str, str]:
    other = "application/xml" if key.startswith("public/") else "text/plain"
    return {"Content-Type": _TYPES.get(Path(key).suffix, other), "Cache-Control": cache, _DIGEST: digest}


def _reason(error: Exception) -> str:
    """S3's error document is cut down to its code, because it can quote the access key and the session token."""
    text = str(error)
    status, code = re.search(r"status code: (\d+)", text), re.search(r"<Code>(\w+)</Code>", text)
    if status or code:
        return " ".join(["the answer was", *(found[1] for found in (status, code) if found)])
    return re.sub(r"//[^/ ]*@", "//", re.split(r"[\n<]", text, maxsplit=1)[0])
