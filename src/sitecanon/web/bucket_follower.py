"""Knowing which release is live in a bucket, without making a request wait long for it."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from sitecanon.publish.stores.bucket_reader import BucketReader, WebRoots

_POLL_SECONDS = 5
_PAUSE_SECONDS = 0.05
"""Between checks, however many requests ask for one."""
_MAX_WAIT_SECONDS = 0.5
"""Well below the second that the Next.js client waits."""


class BucketFollower:
    """Checks the bucket at intervals and on demand, one check at a time. After a fault, the last `roots` stand."""

    def __init__(self, reader: BucketReader, report_fault: Callable[[Exception], None]) -> None:
        self.roots = WebRoots()
        self.is_failing = False
        self._reader = reader
        self._report_fault = report_fault
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="sitecanon-follow")
        self._wanted = asyncio.Event()
        self._next_check = asyncio.Event()
        """Set when the check that has not yet begun has ended."""

    async def follow(self) -> None:
        """Check until cancelled."""
        while True:
            self._wanted.clear()
            this_check = self._next_check
            self._next_check = asyncio.Event()
            await self._check()
            this_check.set()
            await asyncio.sleep(_PAUSE_SECONDS)
            await _wait(self._wanted, _POLL_SECONDS)

    async def refresh(self) -> bool:
        """Ask for a check that begins after this call, and tell whether it has confirmed `roots` in time.

        One that began earlier may have missed a release that another worker is serving already.
        """
        self._wanted.set()
        if self.is_failing:
            return False
        has_ended = await _wait(self._next_check, _MAX_WAIT_SECONDS)
        return has_ended and not self.is_failing

    async def _check(self) -> None:
        try:
            self.roots = await asyncio.wrap_future(self._thread.submit(self._reader.web_roots, self.roots))
            self.is_failing = False
        except Exception as error:
            self.is_failing = True
            self._report_fault(error)


async def _wait(event: asyncio.Event, seconds: float) -> bool:
    """Wait for an event, and tell whether it came in time."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    return event.is_set()
