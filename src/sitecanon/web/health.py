"""The service's health check, which answers at once even while a source hangs."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from sitecanon.errors import describe

_MAX_WAIT_SECONDS = 0.25


class HealthCheck:
    """Probes the sources, one probe at a time. While a probe is slow, it gives the result of the one before."""

    def __init__(self, probe: Callable[[], list[str]]) -> None:
        """Run `probe`, which gives the sources' faults, and so open the sources before the first request."""
        self._probe = probe
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="sitecanon-health")
        self._running: asyncio.Future[None] | None = None
        self._started = 0.0
        self.latest = probe()

    async def faults(self) -> list[str]:
        """List the sources' faults. Start a probe unless one is running, and wait for it only briefly."""
        if not self._running or self._running.done():
            self._running = asyncio.get_running_loop().run_in_executor(self._thread, self._refresh)
            self._started = time.monotonic()
        await asyncio.wait([self._running], timeout=self._started + _MAX_WAIT_SECONDS - time.monotonic())
        return self.latest

    def _refresh(self) -> None:
        try:
            self.latest = self._probe()
        except Exception as error:
            self.latest = [describe(error)]
