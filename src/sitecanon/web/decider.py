"""Deciding URLs for an event loop, in a bounded pool of threads."""

import asyncio
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from typing import TYPE_CHECKING

from sitecanon.policy.decision import Decision
from sitecanon.web.exchange import decide, log_fault

if TYPE_CHECKING:
    from sitecanon.site.facade import Site

_THREADS = 16
_BATCH_SECONDS = 0.01


class Decider:
    """Decides URLs in threads of its own, so that a slow source cannot use up those that other work needs."""

    def __init__(self, site: "Site") -> None:
        database = site._rules.database
        self._site = site
        self._seconds = database.lookup_timeout
        self._threads = ThreadPoolExecutor(max(_THREADS, database.lookup_connections), thread_name_prefix="sitecanon")
        self._queue: deque[tuple[str, Future[Decision]]] = deque()
        self._is_batching = site._lookup.reads_only_files
        self._batch: Future[None] | None = None

    async def decide(self, url: str) -> Decision:
        """Decide `url`, or give status 500 if no thread comes free within `database.lookup_timeout`."""
        job: Future[Decision] = Future()
        self._queue.append((url, job))
        if self._is_batching:
            await asyncio.sleep(0)  # The other requests that have arrived join the queue.
            self._run_batch()
        if job.done():
            return job.result()
        self._threads.submit(self._work_off_queue)
        result = asyncio.wrap_future(job)
        await asyncio.wait([result], timeout=self._seconds)
        if not job.cancel():  # It has begun, and its look-ups have limits of their own.
            return await result
        reason = f"other look-ups kept every thread busy for {self._seconds:g} seconds. Check the sources."
        decision = Decision(url, 500, reasons=(reason,))
        log_fault(decision)
        return decision

    def _run_batch(self) -> None:
        """Decide the queued URLs in one thread, and block the event loop until that ends or `_BATCH_SECONDS` pass.

        A decision from a file hardly waits for I/O. Several threads would hand the GIL from core to core at every
        system call, which takes longer than the decisions do. If the batch is slow, other threads take the rest.
        """
        is_stalled = self._batch is not None and not self._batch.done()
        if self._queue and not is_stalled:
            self._batch = self._threads.submit(self._work_off_queue)
            wait([self._batch], _BATCH_SECONDS)

    def _work_off_queue(self) -> None:
        """Decide the queue's URLs, one after another. Several threads may do so at once."""
        with suppress(IndexError):  # The queue is empty.
            while True:
                self._settle(*self._queue.popleft())

    def _settle(self, url: str, job: Future[Decision]) -> None:
        if not job.set_running_or_notify_cancel():
            return
        try:
            job.set_result(decide(self._site, url))
        except BaseException as error:
            job.set_exception(error)
