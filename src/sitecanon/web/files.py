"""Each host's published files, with validators that stay right across releases and rollbacks."""

import os
import stat
from email.utils import formatdate
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from starlette.datastructures import Headers
from starlette.responses import FileResponse, PlainTextResponse, Response

from sitecanon.urls.origin import host_of

_TYPES = {".xml": "application/xml", ".gz": "application/gzip"}


class PublishedFiles:
    """The live release of a folder. `public` is the web root of `site.origin`, and `hosts/` lies beside it."""

    def __init__(self, public: Path) -> None:
        self._public = public
        self._hosts = public.with_name("hosts")

    def service_url(self, url: str) -> str | None:
        """Give the service's own path and query for the published file that `url` names, if it names one."""
        try:
            parts = urlsplit(url)
        except ValueError:
            return None
        host = parts.netloc
        path = unquote(parts.path).removeprefix("/")
        return f"/{quote(path)}?host={quote(host_of(host))}" if self._find_file(host, path) else None

    def response(self, host: str, path: str, request_headers: Headers) -> Response:
        """Make the response for a host's published file: the file, a 304 if the client's is current, or a 404."""
        published = self._find_file(host, path)
        if not published:
            return PlainTextResponse("Not Found", 404)
        file, status = published
        # A published file is replaced, never written again, so its inode tells two of one size and time apart.
        etag = f'"{status.st_ino:x}-{status.st_size:x}-{status.st_mtime_ns:x}"'
        modified = formatdate(status.st_mtime, usegmt=True)
        headers = {"ETag": etag, "Last-Modified": modified, "Cache-Control": "no-cache"}
        if _is_not_modified(request_headers, etag, modified):
            return Response(status_code=304, headers=headers)
        return FileResponse(file, headers=headers, media_type=_TYPES.get(file.suffix), stat_result=status)

    def _find_file(self, host: str, path: str) -> tuple[Path, os.stat_result] | None:
        """Find the regular file at `path` within the host's web root, or within `public` for an unknown host."""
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


def _is_not_modified(request_headers: Headers, etag: str, modified: str) -> bool:
    """Tell whether the client's copy is current, by RFC 9110, section 13.2.2.

    Only the very date counts, because a rollback brings an older file back.
    """
    etags = request_headers.get("if-none-match")
    if etags:
        return any(cached.strip().removeprefix("W/") in (etag, "*") for cached in etags.split(","))
    return request_headers.get("if-modified-since") == modified
