"""Objects in an S3 bucket, each with its digest, and what to say when a request fails."""

import os
import re
from collections.abc import Iterator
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

_DIGEST, _MD5, _STATE = "sitecanon-sha256", "sitecanon-md5", "sitecanon-state"
_TYPES = {
    ".gz": "application/gzip",
    ".json": "application/json",
    ".parquet": "application/vnd.apache.parquet",
    ".txt": "text/plain; charset=utf-8",
}
_FOREVER, _REVALIDATE, _PRIVATE = "public, max-age=31536000, immutable", "no-cache", "private, no-store"


class ConflictError(PublishError):
    """A conditional put failed its condition, or met another request for the same key."""


@dataclass(frozen=True)
class Head:
    e_tag: str | None
    digest: str | None
    """None where someone else wrote the object: any put replaces all of its metadata."""
    md5: str | None
    state: str | None


class Bucket:
    def __init__(self, address: str) -> None:
        self._address = address
        name, _, prefix = address.removeprefix("s3://").partition("/")
        if not re.fullmatch(r"[\w.-]+", name):
            raise RuleError("--out: write s3://bucket/prefix, with the credentials in the AWS_* environment variables.")
        plain = any(value.startswith("http://") for key, value in os.environ.items() if key.startswith("AWS_ENDPOINT"))
        try:
            self._objects = store.S3Store(
                name,
                prefix=prefix or None,
                client_options={"allow_http": plain, "timeout": "300s", "read_timeout": "60s"},
                retry_config={"max_retries": 4},
            )
        except (exceptions.BaseError, ValueError) as error:
            raise RuleError(f"--out: {address} cannot be used: {_reason(error)}") from None

    def read(self, key: str) -> bytes | None:
        with self._explaining(), suppress(FileNotFoundError, exceptions.NotFoundError):
            return bytes(self._objects.get(key).bytes())
        return None

    def digest_of(self, key: str) -> str | None:
        """Download the object, and give its SHA-256."""
        with self._explaining(), suppress(FileNotFoundError, exceptions.NotFoundError):
            stored = sha256()
            for chunk in self._objects.get(key).stream(min_chunk_size=2**20):
                stored.update(chunk)
            return stored.hexdigest()
        return None

    def head(self, key: str) -> Head | None:
        with self._explaining(), suppress(FileNotFoundError, exceptions.NotFoundError):
            found = self._objects.get(key, options={"head": True})
            return Head(found.meta["e_tag"], *map(found.attributes.get, (_DIGEST, _MD5, _STATE)))
        return None

    def names(self, prefix: str) -> list[str]:
        with self._explaining():
            return [found["path"].removeprefix(f"{prefix}/") for page in self._objects.list(prefix) for found in page]

    def put(self, key: str, content: Path | bytes, state: str = "", condition: "PutMode" = "overwrite") -> None:
        """`state` marks an index or a robots.txt, which caches must revalidate."""
        is_served = not key.startswith("store/")
        attributes = {
            "Content-Type": _TYPES.get(Path(key).suffix, "application/xml" if is_served else "text/plain"),
            "Cache-Control": _REVALIDATE if state else _FOREVER if is_served else _PRIVATE,
            **({_STATE: state} if state else {}),
        }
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
        try:
            yield
        except (exceptions.AlreadyExistsError, exceptions.PreconditionError) as error:
            raise ConflictError(f"{self._address}: {_reason(error)}. Try again.") from None
        except (exceptions.BaseError, OSError, ValueError, NotImplementedError) as error:
            fix = ignored_profile() or "Check the bucket's name and the AWS_* environment variables."
            reason = _reason(error)
            if is_conditional and " 501" in reason:
                fix = "The store does not support conditional puts (If-Match, If-None-Match). Use one that does."
            raise PublishError(f"{self._address}: {reason}. {fix}") from None


def ignored_profile() -> str | None:
    """The client reads no files under `~/.aws`."""
    if os.environ.get("AWS_PROFILE") and not os.environ.get("AWS_ACCESS_KEY_ID"):
        return 'AWS_PROFILE is not read. Export its keys with: eval "$(aws configure export-credentials --format env)"'
    return None


def _opened(content: Path | bytes) -> BytesIO | BufferedReader:
    return BytesIO(content) if isinstance(content, bytes) else content.open("rb")


def _reason(error: Exception) -> str:
    """S3's error document is cut down to its code, because it can quote the access key and the session token."""
    text = str(error)
    status, code = re.search(r"status code: (\d+)", text), re.search(r"<Code>(\w+)</Code>", text)
    if status or code:
        return " ".join(["the answer was", *(found[1] for found in (status, code) if found)])
    return re.sub(r"//[^/ ]*@", "//", re.split(r"[\n<]", text, maxsplit=1)[0])
