"""What a bucket serves, for a web server that follows it. Nothing here writes to the bucket."""

from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from sitecanon.errors import PublishError
from sitecanon.publish.stores.access import ignore_warning
from sitecanon.publish.stores.archive import live_release, live_state
from sitecanon.publish.stores.bucket import Bucket
from sitecanon.publish.stores.s3 import S3Store
from sitecanon.publish.stores.state import State
from sitecanon.publish.stores.store import LAST_LIVE, file_name
from sitecanon.scratch import Scratch

_MAX_KEY_BYTES = 1024  # S3 answers 400 for a longer key.


@dataclass(frozen=True)
class ServedFile:
    """An object under a web root."""

    key: str
    digest: str
    content: bytes | None = None
    """The bytes of a live index or robots.txt. They come from the manifest, so all hosts switch at one instant."""


@dataclass(frozen=True)
class WebRoots:
    """The files of one state. The default is a bucket with no release."""

    state: State = field(default_factory=State)
    created: str | None = None
    """When the live release was built, or None if there is none."""
    files: dict[str, ServedFile] = field(default_factory=dict)
    """By `HOST/PATH`, decoded."""
    hosts: frozenset[str] = frozenset()

    def find(self, host: str, path: str) -> ServedFile | None:
        """Find the file at the decoded `path` of a host. An unknown host stands for that of `site.origin`."""
        root = host if host in self.hosts else self.state.main_host
        return self.files.get(f"{root}/{path}")


class BucketReader:
    """Reads the live release of `s3://bucket/prefix`. A failed request raises PublishError."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._bucket = Bucket(url, read_seconds=5, retries=2)  # A client is waiting.
        self._store = S3Store(url, Scratch(), ignore_warning, self._bucket)

    def web_roots(self, known: WebRoots) -> WebRoots:
        """Read what is live. If that is still `known`, it takes two small requests."""
        if self._is_still_live(known.state):
            return known
        state = live_state(self._store)
        if state.name == known.state.name:
            return known
        release = live_release(self._store, state)
        if not release:
            return WebRoots()
        entry_files = release.entry_files
        files = {}
        for address, digest in state.served.items():
            name = file_name(address)
            files[name] = ServedFile(f"hosts/{name}", digest, entry_files.get(address))
        hosts = frozenset(name.partition("/")[0] for name in files) | frozenset(state.hosts)
        return WebRoots(state, release.created, files, hosts)

    def find(self, known: WebRoots, host: str, path: str) -> ServedFile | None:
        """Ask the bucket for a file that `known` lacks, such as one that a build has uploaded but not yet switched to.

        Only what sitecanon wrote under a web root is found.
        """
        keys = [f"hosts/{host}/{path}"] if host else []
        if host not in known.hosts:
            keys.append(f"public/{path}")
        for key in filter(self._can_be_key, keys):
            head = self._bucket.head(key)
            if head and head.digest:
                return ServedFile(key, head.digest)
        return None

    def download(self, file: ServedFile, target: Path) -> None:
        """Copy a file to `target`. Raise PublishError unless it has its digest."""
        with target.open("wb") as stream:
            digest = self._bucket.digest_of(file.key, stream.write)
        if digest != file.digest:
            raise PublishError(f"{self._url}/{file.key} is missing or damaged. Build again.")

    def _is_still_live(self, state: State) -> bool:
        """Tell whether the first index and `store/live` both name `state`. A switch to another index leaves the old."""
        if not state.entry_points:
            return False
        first_key = self._store.file_keys(state.entry_points[0], "", state.main_host)[0]
        head = self._bucket.head(first_key)
        return head is not None and head.state == state.name and self._bucket.read(LAST_LIVE) == state.name.encode()

    def _can_be_key(self, key: str) -> bool:
        """Tell whether a key that a client made up stays within its web root, and is one that S3 takes."""
        if not key.isprintable() or len(f"{self._url}/{key}".encode()) > _MAX_KEY_BYTES:
            return False
        try:
            return file_name(quote(key)) == key
        except PublishError:
            return False
