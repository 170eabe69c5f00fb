"""Reading pages in a second process. Parsing is two fifths of a crawl's work, and a thread would wait for the GIL."""

import asyncio
import pickle
import socket
import struct
import subprocess
import sys
from contextlib import suppress
from datetime import datetime
from subprocess import DEVNULL
from typing import Any

from sitecanon.formats.html import PageTags, read_html
from sitecanon.machine import thread_count

PAGES_BEFORE_A_PROCESS = 200
"""Fewer are read sooner than a process starts."""

_START = "import sys; sys.path[:] = sys.argv[2:]; from sitecanon.crawl.html_process import work; work()"
_SIZE = struct.Struct("!Q")


class HtmlReader:
    """Runs `read_html` for the tasks of one event loop. Once one of them is cancelled, it can only be closed."""

    def __init__(self, now: datetime) -> None:
        self._now = now
        self._pages = 0
        self._process: _Process | None = None

    async def read(self, content: bytes, url: str, content_type: str, links: bool, link_texts: bool) -> PageTags:
        """Read a page's tags. Where the second process cannot start or has ended, this one does the same work."""
        self._pages += 1
        options: dict[str, Any] = {"content_type": content_type, "links": links, "link_texts": link_texts}
        with suppress(OSError, EOFError):
            if self._pages == PAGES_BEFORE_A_PROCESS + 1 and thread_count() > 1 and sys.executable:
                self._process = _Process(self._now)
            if self._process:
                return await self._process.ask((content, url, options))
        return read_html(content, url, now=self._now, text=True, **options)

    def close(self) -> None:
        if self._process:
            self._process.close()


class _Process:
    """The second process. It replies in the order of the requests, so tasks wait in line: asyncio's locks are fair."""

    def __init__(self, now: datetime) -> None:
        """Start the process. It judges dates against `now`."""
        self._sending = asyncio.Lock()
        self._receiving = asyncio.Lock()
        ours, theirs = socket.socketpair()
        with ours, theirs:
            command = [sys.executable, "-c", _START, now.isoformat(), *sys.path]
            self._child = subprocess.Popen(command, stdin=theirs.fileno(), stdout=DEVNULL, stderr=DEVNULL)
            self._socket = ours.dup()
        self._socket.setblocking(False)

    async def ask(self, request: tuple[bytes, str, dict[str, Any]]) -> PageTags:
        """Send one page to the process, and wait for its tags."""
        async with self._sending:
            await asyncio.get_running_loop().sock_sendall(self._socket, pickle.dumps(request))
        async with self._receiving:
            [size] = _SIZE.unpack(await self._receive(_SIZE.size))
            tags: PageTags = pickle.loads(await self._receive(size))
        return tags

    async def _receive(self, size: int) -> bytearray:
        """Read exactly `size` bytes. Raises EOFError if the process has ended."""
        received = bytearray()
        while len(received) < size:
            more = await asyncio.get_running_loop().sock_recv(self._socket, size - len(received))
            if not more:
                raise EOFError
            received += more
        return received

    def close(self) -> None:
        self._child.kill()
        self._child.wait()
        self._socket.close()


def work() -> None:
    """Run the second process. It ends with its caller, whose end of the socket then closes."""
    now = datetime.fromisoformat(sys.argv[1])
    channel = socket.socket(fileno=sys.stdin.fileno())
    requests = channel.makefile("rb")
    while requests.peek(1):
        content, url, options = pickle.load(requests)
        reply = pickle.dumps(read_html(content, url, now=now, text=True, **options))
        channel.sendall(_SIZE.pack(len(reply)) + reply)
