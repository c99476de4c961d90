"""The threads that wait for stores, which no other work needs."""

import asyncio
import time
from collections.abc import Callable, Coroutine, Sequence
from typing import Any, TypeVar

from blitd.executor import ThreadsPerTenant
from blitd.objects.backend import Failure

T = TypeVar("T")


class Share:
    """The reads of one tenant, or of its links, at one store.

    A read that has been given up counts until its thread is free, so a store that hangs cannot
    gather ever more threads.
    """

    def __init__(self, threads: ThreadsPerTenant, seconds: float) -> None:
        self._threads = threads
        self._seconds = seconds
        self._answered_at = 0.0

    async def run(self, read: Callable[[], T]) -> T:
        """A read waits for its turn as long as the store goes on answering those before it."""
        asked_at, started_at = time.monotonic(), 0.0

        def timed() -> T:
            nonlocal started_at
            started_at = time.monotonic()
            result = read()
            self._answered_at = time.monotonic()
            return result

        timer: asyncio.TimerHandle

        def check() -> None:
            nonlocal timer
            since = started_at or max(asked_at, self._answered_at)
            if (left := since + self._seconds - time.monotonic()) > 0:
                timer = loop.call_later(left, check)
            else:
                timeout.reschedule(0)

        loop = asyncio.get_running_loop()
        timer = loop.call_later(self._seconds, check)
        try:
            async with asyncio.timeout(None) as timeout:
                return await asyncio.wrap_future(self._threads.submit_for(self, timed))
        except TimeoutError:
            raise Failure(f"it took over {self._seconds:g} s (max_store_seconds)") from None
        finally:
            timer.cancel()


async def all_of(reads: Sequence[Callable[[], Coroutine[Any, Any, T]]]) -> list[T]:
    """Side by side. The first failure ends the others, and is raised as it is."""
    if len(reads) == 1:
        return [await reads[0]()]
    tasks = [asyncio.create_task(read()) for read in reads]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
