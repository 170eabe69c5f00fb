"""Objects in an S3 bucket, each with its digest, and what to say when a request fails."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from hashlib import file_digest, sha256
from io import BufferedReader, BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

from obstore import exceptions, store

from sitecanon.errors import PublishError, RuleError

if TYPE_CHECKING:
    from obstore import PutMode

# The names of an object's metadata.
_DIGEST = "sitecanon-sha256"
_MD5 = "sitecanon-md5"
_STATE = "sitecanon-state"

_TYPES = {
    ".gz": "application/gzip",
    ".json": "application/json",
    ".parquet": "application/vnd.apache.parquet",
    ".txt": "text/plain; charset=utf-8",
}


class ConflictError(PublishError):
    """A conditional put failed its condition, or met another request for the same key."""


@dataclass(frozen=True)
class Head:
    """An object's metadata."""

    e_tag: str | None
    digest: str | None
    """Its SHA-256, or None where someone else wrote the object: any put replaces all of its metadata."""
    md5: str | None
    state: str | None
    """The name of the state that an index or a robots.txt was written for."""


class Bucket:
    def __init__(self, url: str, *, read_seconds: int = 60, retries: int = 4) -> None:
        """Set up a client for `s3://bucket/prefix` from the environment. Raise RuleError if either is unusable."""
        self._url = url
        name, _, prefix = url.removeprefix("s3://").partition("/")
        if not re.fullmatch(r"[\w.-]+", name):
            raise RuleError("--out: write s3://bucket/prefix, with the credentials in the AWS_* environment variables.")
        endpoints = [value for key, value in os.environ.items() if key.startswith("AWS_ENDPOINT")]
        allow_http = any(endpoint.startswith("http://") for endpoint in endpoints)
        try:
            self._objects = store.S3Store(
                name,
                prefix=prefix or None,
                client_options={"allow_http": allow_http, "timeout": "300s", "read_timeout": f"{read_seconds}s"},
                retry_config={"max_retries": retries},
            )
        except (exceptions.BaseError, ValueError) as error:
            raise RuleError(f"--out: {url} cannot be used: {_reason(error)}") from None

    def read(self, key: str) -> bytes | None:
        with self._explaining(), suppress(FileNotFoundError, exceptions.NotFoundError):
            return bytes(self._objects.get(key).bytes())
        return None

    def digest_of(self, key: str, write: Callable[[bytes], object] | None = None) -> str | None:
        """Download the object, and give its SHA-256. `write` is given each piece of it."""
        with self._explaining(), suppress(FileNotFoundError, exceptions.NotFoundError):
            stored = sha256()
            for chunk in self._objects.get(key).stream(min_chunk_size=2**20):
                stored.update(chunk)
                if write:
                    write(chunk)
            return stored.hexdigest()
        return None

    def head(self, key: str) -> Head | None:
        with self._explaining(), suppress(FileNotFoundError, exceptions.NotFoundError):
            response = self._objects.get(key, options={"head": True})
            metadata = response.attributes
            return Head(response.meta["e_tag"], metadata.get(_DIGEST), metadata.get(_MD5), metadata.get(_STATE))
        return None

    def names(self, prefix: str) -> list[str]:
        with self._explaining():
            return [entry["path"].removeprefix(f"{prefix}/") for page in self._objects.list(prefix) for entry in page]

    def put(self, key: str, content: Path | bytes, state: str = "", condition: "PutMode" = "overwrite") -> None:
        """Write an object with its digests and headers. Pass the `state`'s name for an index or a robots.txt."""
        is_served = not key.startswith("store/")
        attributes = {
            "Content-Type": _TYPES.get(Path(key).suffix, "application/xml" if is_served else "text/plain"),
            "Cache-Control": _cache_control(is_served, is_entry_file=bool(state)),
        }
        if state:
            attributes[_STATE] = state
        for name, algorithm in ((_DIGEST, "sha256"), (_MD5, "md5")):
            with _opened(content) as stream:
                attributes[name] = file_digest(stream, algorithm).hexdigest()
        with self._explaining(is_conditional=condition != "overwrite"):
            # In one piece, because the parts of a killed upload would stay in the bucket unseen.
            self._objects.put(key, content, attributes=attributes, mode=condition, use_multipart=False)

    def delete(self, key: str) -> None:
        with self._explaining():
            self._objects.delete(key)

    @contextmanager
    def _explaining(self, is_conditional: bool = False) -> Iterator[None]:
        """Turn a failed request into a `ConflictError`, or a `PublishError` that suggests a fix."""
        try:
            yield
        except (exceptions.AlreadyExistsError, exceptions.PreconditionError) as error:
            raise ConflictError(f"{self._url}: {_reason(error)}. Try again.") from None
        except (exceptions.BaseError, OSError, ValueError, NotImplementedError) as error:
            fix = ignored_profile() or "Check the bucket's name and the AWS_* environment variables."
            reason = _reason(error)
            if is_conditional and " 501" in reason:
                fix = "The store does not support conditional puts (If-Match, If-None-Match). Use one that does."
            raise PublishError(f"{self._url}: {reason}. {fix}") from None


def ignored_profile() -> str | None:
    """Give a warning if the credentials are only in a profile. The client reads no files under `~/.aws`."""
    if os.environ.get("AWS_PROFILE") and not os.environ.get("AWS_ACCESS_KEY_ID"):
        return 'AWS_PROFILE is not read. Export its keys with: eval "$(aws configure export-credentials --format env)"'
    return None


def _cache_control(is_served: bool, is_entry_file: bool) -> str:
    """Choose an object's Cache-Control. An index or a robots.txt changes in place, so caches must revalidate it."""
    if is_entry_file:
        return "no-cache"
    return "public, max-age=31536000, immutable" if is_served else "private, no-store"


def _opened(content: Path | bytes) -> BytesIO | BufferedReader:
    return BytesIO(content) if isinstance(content, bytes) else content.open("rb")


def _reason(error: Exception) -> str:
    """Say briefly why a request failed, with no credentials.

    S3's error document is cut down to its code, because it can quote the access key and the session token.
    """
    text = str(error)
    status = re.search(r"status code: (\d+)", text)
    code = re.search(r"<Code>(\w+)</Code>", text)
    if status or code:
        return " ".join(["the answer was", *(match[1] for match in (status, code) if match)])
    summary = re.split(r"[\n<]", text, maxsplit=1)[0]
    return re.sub(r"//[^/ ]*@", "//", summary)
