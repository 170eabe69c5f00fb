"""Each host's files in a release folder, with validators that stay right across releases and rollbacks."""

import os
import stat
from contextlib import AbstractAsyncContextManager, nullcontext
from email.utils import formatdate
from pathlib import Path

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import FileResponse, Response

from sitecanon.errors import SitecanonError
from sitecanon.publish.releases import Releases
from sitecanon.urls.origin import host_of
from sitecanon.web.files import is_not_modified, media_type, not_found, unavailable
from sitecanon.web.sitemap_paths import SitemapPaths


class FolderFiles:
    """The `PublishedFiles` of a folder. `public` is the web root of `site.origin`, and `hosts/` lies beside it."""

    def __init__(self, releases: Releases, sitemap_paths: SitemapPaths) -> None:
        self._releases = releases
        self._sitemap_paths = sitemap_paths
        self._public = Path(releases.location)
        self._hosts = self._public.with_name("hosts")

    def following(self) -> AbstractAsyncContextManager[None]:
        return nullcontext()  # Each request follows the link.

    def answers(self, host: str, path: str) -> bool:
        return self._awaits_release(path) or self._find_file(host, path) is not None

    async def response(self, host: str, path: str, request: Request) -> Response:
        return await run_in_threadpool(self._response, host, path, request.headers)

    async def is_live(self) -> bool:
        return await run_in_threadpool(self._is_live)

    async def created(self) -> str | None:
        return await run_in_threadpool(self._created)

    def _response(self, host: str, path: str, request_headers: Headers) -> Response:
        awaits_release = self._awaits_release(path)  # First, because one may go live between the two steps.
        published = self._find_file(host, path)
        if not published:
            return unavailable() if awaits_release else not_found()
        file, status = published
        # A published file is replaced, never written again, so its inode tells two of one size and time apart.
        etag = f'"{status.st_ino:x}-{status.st_size:x}-{status.st_mtime_ns:x}"'
        modified = formatdate(status.st_mtime, usegmt=True)
        headers = {"ETag": etag, "Last-Modified": modified, "Cache-Control": "no-cache"}
        if is_not_modified(request_headers, etag, modified):
            return Response(status_code=304, headers=headers)
        return FileResponse(file, headers=headers, media_type=media_type(file.name), stat_result=status)

    def _awaits_release(self, path: str) -> bool:
        return path in self._sitemap_paths and not self._is_live()

    def _is_live(self) -> bool:
        """Look for the rules' index, and failing that for a release that has its index elsewhere."""
        if self._find_file("", self._sitemap_paths.index):
            return True
        return os.path.isdir(self._public) and self._created() is not None  # noqa: PTH112 (Path.is_dir may raise.)

    def _created(self) -> str | None:
        try:
            release = self._releases.live()
        except (SitecanonError, OSError):
            return None
        return release.created if release else None

    def _find_file(self, host: str, path: str) -> tuple[Path, os.stat_result] | None:
        """Find the regular file at `path` within the host's web root, or within `public` for an unknown host.

        Nothing outside that root is found, even through a link.
        """
        name = host_of(host)  # It holds no slash, and does not end in a dot.
        try:
            root = self._hosts / name if name and (self._hosts / name).is_dir() else self._public
            if not (root / path).is_file():  # Most URLs are pages, and following links costs much more than this.
                return None
            release = root.resolve(strict=True)  # Once, because a build may switch the link at any moment.
            file = (release / path).resolve(strict=True)
            status = file.stat()
        except (OSError, ValueError, RuntimeError):
            return None
        return (file, status) if file.is_relative_to(release) and stat.S_ISREG(status.st_mode) else None
