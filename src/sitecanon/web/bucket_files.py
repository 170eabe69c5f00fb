"""Each host's files in a bucket. What cannot be fetched is 503, and only what the bucket says it lacks is 404."""

import asyncio
import logging
import os
import time
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, closing
from functools import partial
from pathlib import Path
from typing import BinaryIO

from starlette.background import BackgroundTask
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from sitecanon.errors import PublishError, describe
from sitecanon.publish.stores.bucket_reader import BucketReader, ServedFile
from sitecanon.urls.origin import host_of
from sitecanon.web.bucket_follower import BucketFollower
from sitecanon.web.file_cache import FileCache
from sitecanon.web.files import is_not_modified, media_type, not_found, unavailable
from sitecanon.web.sitemap_paths import SitemapPaths

_log = logging.getLogger("sitecanon")

_MAX_WAIT_SECONDS = 8
"""Less than a stopping service waits for its requests."""
_LOG_EVERY_SECONDS = 60
_LOOKUPS = 4
_CHUNK_BYTES = 2**16
_SITEMAP_SUFFIXES = (".xml", ".xml.gz")


class BucketFiles:
    """The `PublishedFiles` of a bucket, with copies below `folder`."""

    def __init__(self, url: str, sitemap_paths: SitemapPaths, folder: Path, count_fault: Callable[[], None]) -> None:
        self._url = url
        self._sitemap_paths = sitemap_paths
        self._count_fault = count_fault
        self._reader = BucketReader(url)
        self._follower = BucketFollower(self._reader, self._report_fault)
        self._cache = FileCache(folder)
        self._lookups = ThreadPoolExecutor(_LOOKUPS, thread_name_prefix="sitecanon-find")
        self._quiet_until = 0.0

    @asynccontextmanager
    async def following(self) -> AsyncIterator[None]:
        task = asyncio.create_task(self._follower.follow())
        try:
            with closing(self._cache):
                yield
        finally:
            task.cancel()

    def answers(self, host: str, path: str) -> bool:
        # Any of the rules' names, since another worker may have served an index that this one has not yet seen.
        return path in self._sitemap_paths or self._follower.roots.find(host_of(host), path) is not None

    async def response(self, host: str, path: str, request: Request) -> Response:
        try:
            async with asyncio.timeout(_MAX_WAIT_SECONDS):
                return await self._response(host_of(host), path, request)
        except TimeoutError:
            self._report_fault(PublishError(f"{self._url} did not give a file within {_MAX_WAIT_SECONDS} seconds."))
        except (PublishError, OSError) as error:
            self._report_fault(error)
        return unavailable()

    async def is_live(self) -> bool:
        if not self._follower.roots.created:
            await self._follower.refresh()
        return self._follower.roots.created is not None

    async def created(self) -> str | None:
        await self._follower.refresh()
        return self._follower.roots.created

    async def _response(self, host: str, path: str, request: Request) -> Response:
        """Answer from what is known, after a check of the bucket unless the file is a shard, which never changes."""
        file = self._follower.roots.find(host, path)
        if file and file.content is None:
            return await self._file_response(file, request)
        if not (file or path in self._sitemap_paths or path.endswith(_SITEMAP_SUFFIXES)):
            return not_found()
        is_confirmed = await self._follower.refresh()
        roots = self._follower.roots
        file = roots.find(host, path)
        if not file:
            file = await asyncio.wrap_future(self._lookups.submit(self._reader.find, roots, host, path))
        if file:
            return await self._file_response(file, request)
        awaits_release = path in self._sitemap_paths and not roots.created
        return not_found() if is_confirmed and not awaits_release else unavailable()

    async def _file_response(self, file: ServedFile, request: Request) -> Response:
        etag = f'"{file.digest}"'  # The same from every worker and machine.
        headers = {"ETag": etag, "Cache-Control": "no-cache"}
        if is_not_modified(request.headers, etag):
            return Response(status_code=304, headers=headers)
        kind = media_type(file.key)
        if file.content is not None:
            return Response(file.content, headers=headers, media_type=kind)
        stream = await self._cache.open(file.digest, partial(self._reader.download, file))
        headers["Content-Length"] = str(os.fstat(stream.fileno()).st_size)
        chunks = () if request.method == "HEAD" else _chunks(stream)
        return StreamingResponse(chunks, headers=headers, media_type=kind, background=BackgroundTask(stream.close))

    def _report_fault(self, error: Exception) -> None:
        """Count a fault, and log it unless one was logged a short while ago."""
        self._count_fault()
        if time.monotonic() >= self._quiet_until:
            self._quiet_until = time.monotonic() + _LOG_EVERY_SECONDS
            _log.warning("warning: %s", describe(error))


def _chunks(stream: BinaryIO) -> Iterator[bytes]:
    return iter(partial(stream.read, _CHUNK_BYTES), b"")
