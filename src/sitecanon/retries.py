"""The one way to try again: exponential backoff, with jitter.

A crawl sends every request through it. stamina's bookkeeping for each call made a crawl up to a fifth slower.
"""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

_Result = TypeVar("_Result")

_FIRST_PAUSE_SECONDS = 0.2


@dataclass(frozen=True)
class Retries:
    """Calls a function up to `attempts` times, while it raises `on`. The last attempt's exception is passed on."""

    on: type[Exception]
    attempts: int
    growth: float = 2
    """How many times as long each pause is as the one before."""

    def call(self, function: Callable[[], _Result]) -> _Result:
        for pause in self._pauses():
            try:
                return function()
            except self.on:
                time.sleep(pause)
        return function()

    async def call_async(self, function: Callable[[], Awaitable[_Result]]) -> _Result:
        for pause in self._pauses():
            try:
                return await function()
            except self.on:
                await asyncio.sleep(pause)
        return await function()

    def _pauses(self) -> Iterator[float]:
        for retry in range(self.attempts - 1):
            yield _FIRST_PAUSE_SECONDS * (self.growth**retry + random.random())
