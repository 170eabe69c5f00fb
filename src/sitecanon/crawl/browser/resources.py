"""Fetching what a page's scripts ask for, under the same rules as every other request of the crawl."""

import asyncio
from collections import defaultdict

from cachetools import LRUCache
from playwright.async_api import Request

from sitecanon.crawl.server import UNDECIDED, Server, describe_failure
from sitecanon.net import NetError, Response, authority_of, without_secrets
from sitecanon.urls.keys import page_key, root_of

_CACHED_TYPES = ("script", "stylesheet")
LOADED_TYPES = (*_CACHED_TYPES, "xhr", "fetch")
"""What can change a page's HTML. Images, fonts, media, frames and beacons cannot."""

_CACHE_BYTES = 128 * 2**20
_MAX_REDIRECTS = 5
_CLIENTS_OWN_HEADERS = ("host", "user-agent", "accept-encoding", "content-length", "cookie", "x-forwarded-")


class Refused(Exception):
    """A resource may not be requested. The message names it, and says why."""


class Withheld(Refused):
    """The user's options keep a page from a resource that Google would load."""


class Resources:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._cache = LRUCache[str, Response](_CACHE_BYTES, getsizeof=lambda response: len(response.body) + 1000)
        self._locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        """One for each URL that is cached, so that several tabs cause one request."""
        self._robots_lock = asyncio.Lock()
        self._refused_hosts: set[str | None] = set()

    async def fetch(self, request: Request, page_url: str) -> Response:
        """Answer one request of a page. Raises Refused, or NetError where the server gives no usable response."""
        if request.method != "GET" or request.resource_type not in _CACHED_TYPES:
            return await self._follow(request, page_url)
        async with self._locks[request.url]:
            if request.url not in self._cache:
                self._cache[request.url] = await self._follow(request, page_url)
            return self._cache[request.url]

    async def _follow(self, request: Request, page_url: str) -> Response:
        """Send a request, and follow its redirects, which the browser would follow without asking."""
        url = request.url
        body = (request.post_data_buffer or b"") if request.method == "POST" else None
        headers = _forwarded_headers(request)
        for _ in range(_MAX_REDIRECTS + 1):
            await self._check_allowed(url, page_url)
            response = await self._server.client.fetch_async(url, body=body, headers=headers)
            self._check_answered(response, page_url)
            if not response.redirect:
                break
            if authority_of(response.redirect) != authority_of(url):
                headers = {}
            url = response.redirect
            body = body if response.status in (307, 308) else None
        if response.redirect:
            raise Refused(f"{without_secrets(request.url)} redirects without end")
        return response

    def _check_answered(self, response: Response, page_url: str) -> None:
        """Raise NetError where a response says nothing of the resource, and so leaves the page in doubt."""
        if response.status in UNDECIDED:
            reason = describe_failure(response).reason
            raise NetError(response.url, f"{reason}. If the page can do without it, leave it out with --exclude")
        is_other_host = authority_of(response.url) != authority_of(page_url)
        if response.status == 404 and is_other_host and self._server.client.via:
            raise NetError(
                response.url,
                "the --via server, which gets the requests for every host, answers 404. Have it forward that host's"
                " requests, or give its own address as the target in place of --via",
            )

    async def _check_allowed(self, url: str, page_url: str) -> None:
        """Raise Refused unless a URL is on a named host, and both its robots.txt and `--exclude` allow it."""
        server = self._server
        host = authority_of(url)
        shown = without_secrets(url)
        if host != authority_of(page_url) and host not in server.named_hosts:
            if host and host not in self._refused_hosts:
                self._refused_hosts.add(host)
                server.facts.record("refused_hosts", host=host)
            raise Withheld(f"{shown} was not loaded. Add --allow-host {host}")
        if server.access.exclusions.forbidding(url):
            raise Withheld(f"{shown} is left out by --exclude")
        root = root_of(page_key(url))
        async with self._robots_lock:
            await asyncio.to_thread(server.robots, root)
        rule = server.forbidding(url, root)
        if rule:
            raise Refused(f"robots.txt forbids Googlebot to load {shown} ({rule})")


def _forwarded_headers(request: Request) -> dict[str, str]:
    return {name.title(): value for name, value in request.headers.items() if not name.startswith(_CLIENTS_OWN_HEADERS)}
