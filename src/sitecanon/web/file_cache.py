"""Local copies of a bucket's files, which save downloads and outlast an outage."""

import asyncio
import secrets
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

from sitecanon.scratch import Scratch

_MAX_BYTES = 256 * 2**20
_DOWNLOADS = 4

_Download = Callable[[Path], None]


class _Copy(NamedTuple):
    file: Path
    size: int


class FileCache:
    """Files by their digest, of which those used longest ago make room. Only the event loop may call it."""

    def __init__(self, parent: Path) -> None:
        """Make a folder within `parent`, and remove any that a killed worker left there."""
        self._resources = ExitStack()
        self._folder = self._resources.enter_context(Scratch(parent=parent).folder())
        self._copies: OrderedDict[str, _Copy] = OrderedDict()
        self._bytes = 0
        self._downloads: dict[str, asyncio.Future[_Copy]] = {}
        self._threads = ThreadPoolExecutor(_DOWNLOADS, thread_name_prefix="sitecanon-download")

    async def open(self, digest: str, download: _Download) -> BinaryIO:
        """Open a file, after `download` has written it if need be. An open file outlives its place in the cache."""
        while True:
            stream = self._open_copy(digest)
            if stream:
                return stream
            if digest not in self._downloads:
                job = asyncio.get_running_loop().run_in_executor(self._threads, self._write_copy, download)
                job.add_done_callback(partial(self._keep, digest))
                self._downloads[digest] = job
            await asyncio.shield(self._downloads[digest])  # If this request gives up, the next one gets the file.

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._resources.close()

    def _open_copy(self, digest: str) -> BinaryIO | None:
        if digest not in self._copies:
            return None
        self._copies.move_to_end(digest)
        try:
            return self._copies[digest].file.open("rb")
        except FileNotFoundError:  # Some systems clear old temporary files.
            self._drop(digest)
            return None

    def _write_copy(self, download: _Download) -> _Copy:
        file = self._folder / secrets.token_hex(8)
        try:
            download(file)
        except Exception:
            file.unlink(missing_ok=True)
            raise
        return _Copy(file, file.stat().st_size)

    def _keep(self, digest: str, job: asyncio.Future[_Copy]) -> None:
        """Add a finished download, in place of as many older copies as it takes."""
        del self._downloads[digest]
        if job.cancelled() or job.exception():
            return
        copy = job.result()
        while self._copies and self._bytes + copy.size > _MAX_BYTES:
            self._drop(next(iter(self._copies)))
        self._copies[digest] = copy
        self._bytes += copy.size

    def _drop(self, digest: str) -> None:
        copy = self._copies.pop(digest)
        self._bytes -= copy.size
        copy.file.unlink(missing_ok=True)
