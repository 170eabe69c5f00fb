"""What the service needs of a place with published files, and the responses that a folder and a bucket share."""

from contextlib import AbstractAsyncContextManager
from pathlib import PurePosixPath
from typing import Protocol
from urllib.parse import quote, unquote, urlsplit

from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from sitecanon.urls.origin import host_of
from sitecanon.web.exchange import RETRY_LATER

_TYPES = {".xml": "application/xml", ".gz": "application/gzip", ".txt": "text/plain"}


class PublishedFiles(Protocol):
    """The live release of a folder or a bucket. A `host` is as a client sent it. A `path` is decoded and relative."""

    def following(self) -> AbstractAsyncContextManager[None]:
        """Keep up with new releases, for as long as the service runs."""

    def answers(self, host: str, path: str) -> bool:
        """Tell whether a request is the service's to answer, if only with 503. This never waits for the network."""

    async def response(self, host: str, path: str, request: Request) -> Response:
        """Give the file, or 304 if the client's is current. A missing one is 404 only where that is certain."""

    async def is_live(self) -> bool:
        """Tell whether there is a release to serve."""

    async def created(self) -> str | None:
        """Tell when the live release was built, if that is known."""


def service_url(files: PublishedFiles, url: str) -> str | None:
    """Give the service's own path and query for the published file that `url` names, if it names one."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return None
    host = parts.netloc
    path = unquote(parts.path).removeprefix("/")
    return f"/{quote(path)}?host={quote(host_of(host))}" if files.answers(host, path) else None


def media_type(path: str) -> str | None:
    return _TYPES.get(PurePosixPath(path).suffix)


def not_found() -> Response:
    return PlainTextResponse("Not Found", 404)


def unavailable() -> Response:
    """Make the response for a file that cannot be given now. After a 404, a crawler would forget the sitemap."""
    return PlainTextResponse("This file is not available at the moment.\n", 503, RETRY_LATER)


def is_not_modified(request_headers: Headers, etag: str, modified: str | None = None) -> bool:
    """Tell whether the client's copy is current, by RFC 9110, section 13.2.2.

    Only the very date counts, because a rollback brings an older file back.
    """
    etags = request_headers.get("if-none-match")
    if etags:
        return any(cached.strip().removeprefix("W/") in (etag, "*") for cached in etags.split(","))
    return modified is not None and request_headers.get("if-modified-since") == modified
