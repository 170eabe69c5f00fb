"""The published files, with validators that stay right across releases and rollbacks."""

import stat
from email.utils import formatdate
from pathlib import Path

from starlette.datastructures import Headers
from starlette.responses import FileResponse, PlainTextResponse, Response

_TYPES = {".xml": "application/xml", ".gz": "application/gzip"}


def published_file(root: Path, path: str, asked: Headers) -> Response:
    try:
        release = root.resolve(strict=True)  # Once, because a build may switch the link at any moment.
        file = (release / path).resolve(strict=True)
        status = file.stat()
    except (OSError, ValueError, RuntimeError):
        return PlainTextResponse("Not Found", 404)
    if not file.is_relative_to(release) or not stat.S_ISREG(status.st_mode):
        return PlainTextResponse("Not Found", 404)
    # A published file is replaced, never written again, so its inode tells two of one size and time apart.
    tag = f'"{status.st_ino:x}-{status.st_size:x}-{status.st_mtime_ns:x}"'
    modified = formatdate(status.st_mtime, usegmt=True)
    headers = {"ETag": tag, "Last-Modified": modified, "Cache-Control": "no-cache"}
    if _is_held(asked, tag, modified):
        return Response(status_code=304, headers=headers)
    return FileResponse(file, headers=headers, media_type=_TYPES.get(file.suffix), stat_result=status)


def _is_held(asked: Headers, tag: str, modified: str) -> bool:
    """RFC 9110, section 13.2.2. Only the very date counts, because a rollback brings an older file back."""
    if tags := asked.get("if-none-match"):
        return any(held.strip().removeprefix("W/") in (tag, "*") for held in tags.split(","))
    return asked.get("if-modified-since") == modified
