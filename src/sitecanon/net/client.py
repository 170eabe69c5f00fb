"""Sending requests politely, and only to the hosts that the user named."""

import asyncio
import re
import threading
from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Coroutine, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self, TypeVar

import aiohttp
import yarl
from ada_url import URL

from sitecanon.errors import RuleError
from sitecanon.net.credentials import Credentials
from sitecanon.net.faults import (
    MAX_HEADER_BYTES,
    MAX_HEADERS,
    Challenged,
    NetError,
    TimedOut,
    TooLarge,
    describe_fault,
    without_secrets,
)
from sitecanon.net.proxy import proxy_for
from sitecanon.net.response import Response
from sitecanon.net.via import Via, ViaHost, usual_via_host
from sitecanon.retries import Retries

T = TypeVar("T")
BodyLimit = Callable[[str], int]
"""Gives, for a response's Content-Type, how many bytes of its body to read. A longer body is cut, and is no error."""

RETRIED_STATUSES = frozenset({408, 429, 500, 502, 503, 504})
LONGEST_RETRY_AFTER = 60.0

_SLASH_IN_PASSWORD = re.compile(r"https?://[^/.@]*:[0-9]*/[^@?]*[^/@?]@", re.IGNORECASE)
"""A parser takes the user's name for the host, and the start of the password for its port."""


class _Transient(Exception):
    """An attempt whose `outcome` a retry may improve."""

    def __init__(self, outcome: Response | NetError) -> None:
        super().__init__()
        self.outcome = outcome


def usual_retry_delay(response: Response) -> float | None:
    """Give the seconds that a server asks to wait before a retry, 0 if it does not say, or None for a final one."""
    return (response.retry_after or 0) if response.status in RETRIED_STATUSES else None


def authority_of(url: str) -> str | None:
    """Give a URL's host, with its port unless that is the scheme's own. None unless it is an absolute http(s) URL."""
    parsed = _parse(url)
    return parsed.host if parsed else None


def checked_url(url: str, example: str) -> str:
    """Check that the user typed an http(s) URL, and give it back. The error shows `example`, and no password."""
    if _parse(url) and not _SLASH_IN_PASSWORD.match(url):
        return url
    shown = without_secrets(re.sub(r"(^|//).*@", r"\1", url, count=1))
    encoding = ", with any /, ? or # in its password percent-encoded" if "@" in url else ""
    raise RuleError(f'"{shown}" is not a valid address. Write it as {example}{encoding}.')


def _parse(url: str) -> URL | None:
    try:
        parsed = URL(url)
    except ValueError:
        return None
    return parsed if parsed.protocol in ("http:", "https:") else None


def _path_and_query(url: URL) -> str:
    """Give what follows the origin. Unlike `pathname` and `search`, this keeps a `?` that nothing follows."""
    return "/" + url.href.partition("#")[0].split("/", 3)[3]


def _parse_via(via: str, host: ViaHost | None) -> Via:
    server = URL(checked_url(via, "http://127.0.0.1:8080"))
    if server.pathname != "/":
        raise RuleError(f'"{without_secrets(via)}" is not a server\'s address. Write it as http://127.0.0.1:8080.')
    return Via(server, host or usual_via_host(server))


@dataclass(frozen=True, repr=False)
class _Request:
    """One request. It has no repr, because its URL and its body may hold a token."""

    url: str
    body: bytes | None = None
    headers: Mapping[str, str] | None = None
    first_bytes: BodyLimit | None = None

    @cached_property
    def target(self) -> URL:
        target = _parse(self.url)
        if not target:
            raise NetError(self.url, "not an absolute http or https URL")
        return target


@dataclass
class _Host:
    slots: asyncio.Semaphore
    next_request: float = 0.0


class Client:
    """A blocking client, used in a `with` block. It has a thread of its own, so it also works inside an event loop.

        with Client([url], headers={"Authorization": token}) as client:
            response = client.fetch(url)

    - `allow`: URLs whose hosts (with their ports) may be requested. No other host is, whatever a redirect says.
    - `headers`: sent only to the origins of `headers_to`, by default those of `allow`. A password in a URL of `allow`
      is sent only to that URL's origin.
    - `via`: send every request to this address instead, with the `X-Forwarded-*` headers of the real URL.
      Nothing else is then contacted, so any URL may be requested, and every request has `headers`.
    - `via_host`: whose `Host` is sent to `via`. None chooses by the form of its address.
    - `proxied`: use the proxy that the environment names.
    - `timeout`: seconds for one attempt, body included. `max_bytes` caps a body, after any Content-Encoding.
    - `attempts`: tries in all, for a network fault or a response for which `retry_delay` gives a number. That delay
      pauses the whole host; one that asks for more than `LONGEST_RETRY_AFTER` seconds is returned at once.
    - `concurrency` and `rate` (requests a second, 0 for no limit) hold for each host.

    Escapes are sent as they are given. No cookie is kept.
    """

    def __init__(
        self,
        allow: Iterable[str] = (),
        *,
        via: str | None = None,
        via_host: ViaHost | None = "site",
        headers: Mapping[str, str] | None = None,
        headers_to: Iterable[str] | None = None,
        proxied: bool = False,
        timeout: float = 30.0,
        attempts: int = 3,
        retry_delay: Callable[[Response], float | None] = usual_retry_delay,
        max_bytes: int = 64 * 2**20,
        concurrency: int = 4,
        rate: float = 0.0,
    ) -> None:
        allowed = list(filter(None, map(_parse, allow)))
        self._allowed = {url.host for url in allowed}
        self.via = _parse_via(via, via_host) if via else None
        via_servers = [self.via.server] if self.via else []
        self._credentials = Credentials()
        recipients = allowed if headers_to is None else filter(None, map(_parse, headers_to))
        self._credentials.add_headers(headers or {}, via_servers or recipients)
        for url in (*allowed, *via_servers):
            self._credentials.add_password(url)
        self._proxied = proxied
        self._retry_delay = retry_delay
        self._timeout = timeout
        self._max_bytes = max_bytes
        self._retries = Retries(on=_Transient, attempts=attempts)
        self._concurrency = concurrency
        self._interval = 1 / rate if rate else 0.0
        self._hosts: dict[str, _Host] = defaultdict(lambda: _Host(asyncio.Semaphore(concurrency)))

    def __enter__(self) -> Self:
        async def open_session() -> aiohttp.ClientSession:
            return aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0),
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=aiohttp.ClientTimeout(total=self._timeout),
                # The Link headers for every language pass the defaults of 8 KB and 128 headers.
                max_field_size=MAX_HEADER_BYTES,
                max_headers=MAX_HEADERS,
            )

        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="sitecanon-net", daemon=True)
        self._thread.start()
        self._session = self.run(open_session())
        return self

    def __exit__(self, *_: object) -> None:
        self.run(self._session.close())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def allows(self, url: str) -> bool:
        host = authority_of(url)
        return host is not None and (self.via is not None or host in self._allowed)

    def fetch(
        self, url: str, *, body: bytes | None = None, headers: Mapping[str, str] | None = None, redirects: int = 0
    ) -> Response:
        """GET `url`, or POST `body` to it. Any status is a response; `NetError` means that none came.

        A GET follows up to `redirects` redirects. One more, or one to a host that is not allowed, is the response.
        """
        return self.run(self.fetch_async(url, body=body, headers=headers, redirects=redirects))

    async def fetch_async(
        self, url: str, *, body: bytes | None = None, headers: Mapping[str, str] | None = None, redirects: int = 0
    ) -> Response:
        """Do what `fetch` does, for a coroutine on the client's thread."""
        response = await self._respond(_Request(url, body, headers))
        for _ in range(redirects if body is None else 0):
            if not response.redirect or not self.allows(response.redirect):
                break
            response = await self._respond(_Request(response.redirect, None, headers))
        return response

    def fetch_each(
        self,
        items: Iterable[tuple[str, T]],
        handle: Callable[[T, Response | NetError], Awaitable[None] | None],
        first_bytes: BodyLimit | None = None,
    ) -> None:
        """GET the URL of each (URL, item), several at a time, and hand the item and the outcome to `handle`.

        No redirect is followed. `items` and `handle` run on the client's thread, and others run only while `handle`
        awaits. `items` is read lazily, and again after each response even if it had ended, so it may be a queue that
        `handle` adds to.
        """
        waiting = iter(items)
        slots = self._concurrency * max(1, len(self._allowed))
        workers: set[asyncio.Task[None]] = set()

        async def work(group: asyncio.TaskGroup, job: tuple[str, T] | None) -> None:
            while job:
                url, item = job
                try:
                    outcome: Response | NetError = await self._respond(_Request(url, first_bytes=first_bytes))
                except NetError as error:
                    outcome = error
                handling = handle(item, outcome)
                if handling:
                    await handling
                job = next(waiting, None)
                add_workers(group)
            workers.discard(asyncio.current_task())

        def add_workers(group: asyncio.TaskGroup) -> None:
            while len(workers) < slots and (job := next(waiting, None)):
                workers.add(group.create_task(work(group, job)))

        async def work_together() -> None:
            try:
                async with asyncio.TaskGroup() as group:
                    add_workers(group)
            except ExceptionGroup as errors:
                raise errors.exceptions[0] from None

        self.run(work_together(), workers)

    def run(self, coroutine: Coroutine[Any, Any, T], workers: Collection[asyncio.Task[None]] = ()) -> T:
        """Run a coroutine on the client's thread, and wait for it. Ctrl-C cancels it and its `workers`."""

        async def stop_workers() -> None:
            for worker in workers:
                worker.cancel()
            await asyncio.gather(*workers, return_exceptions=True)

        future = asyncio.run_coroutine_threadsafe(coroutine, self._loop)
        try:
            return future.result()
        except KeyboardInterrupt:
            # The requests stop too, and no handler is still running when the caller sees the interrupt.
            future.cancel()
            asyncio.run_coroutine_threadsafe(stop_workers(), self._loop).result()
            raise

    async def _respond(self, request: _Request) -> Response:
        """Send a request, with its retries."""
        host = self._server_for(request).host
        if not self.via and host not in self._allowed:
            raise NetError(request.url, f"not requested, because {host} is not a host that you named")
        try:
            return await self._retries.call_async(partial(self._attempt, request, self._hosts[host]))
        except _Transient as last:
            if isinstance(last.outcome, NetError):
                raise last.outcome from None
            return last.outcome

    async def _attempt(self, request: _Request, host: _Host) -> Response:
        """Send a request once, when the host's limits allow. Raises `_Transient` where a retry may help."""
        async with host.slots:
            while (wait := host.next_request - self._loop.time()) > 0:
                await asyncio.sleep(wait)
            host.next_request = self._loop.time() + self._interval
            try:
                response = await self._send(request)
            except TimeoutError:
                raise _Transient(TimedOut(request.url, f"no whole answer within {self._timeout:g} s")) from None
            except (aiohttp.ClientError, ValueError) as error:
                raise _Transient(NetError(request.url, describe_fault(error))) from None
            if response.firewall:
                raise Challenged(request.url, response.firewall)
            delay = self._retry_delay(response)
            if delay is None or delay > LONGEST_RETRY_AFTER:
                return response
            host.next_request = max(host.next_request, self._loop.time() + delay)
            raise _Transient(response)

    async def _send(self, request: _Request) -> Response:
        """Exchange one request and its response, reading the body up to its limit."""
        target = request.target
        server = self._server_for(request)
        address = server.origin + _path_and_query(target)
        async with self._session.request(
            "GET" if request.body is None else "POST",
            yarl.URL(address, encoded=True),
            data=request.body,
            headers=self._headers_for(request),
            proxy=proxy_for(server) if self._proxied else None,
            allow_redirects=False,
        ) as response:
            chunks = []
            size = 0
            limit = request.first_bytes(response.headers.get("Content-Type", "")) if request.first_bytes else None
            async for chunk in response.content.iter_any():
                size += len(chunk)
                if size > self._max_bytes:
                    raise TooLarge(request.url, f"the answer is larger than {self._max_bytes:,} bytes")
                chunks.append(chunk)
                if limit is not None and size > limit:
                    break
            received = Response(request.url, response.status, response.headers, b"".join(chunks)[:limit])
        return self.via.as_from(target, received) if self.via else received

    def _server_for(self, request: _Request) -> URL:
        return self.via.server if self.via else request.target

    def _headers_for(self, request: _Request) -> dict[str, str]:
        headers = {"User-Agent": "sitecanon"}
        if self.via:
            headers |= self.via.headers_for(request.target) | self._credentials.headers_for(self.via.server)
        return headers | self._credentials.headers_for(request.target) | dict(request.headers or {})
