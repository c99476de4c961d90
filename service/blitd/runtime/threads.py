"""Long work, kept off the event loop."""

import asyncio
import threading
import time
from collections.abc import Callable, Coroutine, Iterable, Iterator
from contextlib import ExitStack
from typing import Any, TypeVar, TypeVarTuple

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

_TURN_SECONDS = 0.0004


async def run_holding(
    held: ExitStack, work: Callable[[*Arguments], T], *arguments: *Arguments
) -> T:
    """A thread cannot be cancelled, so it takes over what is `held`, and frees that at its end."""
    taken_over = held.pop_all()

    def free(done: asyncio.Future[T]) -> None:
        taken_over.close()
        # If the request has gone, no one else will look at a failure.
        if not done.cancelled():
            done.exception()

    running = asyncio.ensure_future(asyncio.to_thread(work, *arguments))
    running.add_done_callback(free)
    return await asyncio.shield(running)


async def side_by_side(work: Callable[[], Coroutine[Any, Any, None]], count: int) -> None:
    """The first failure ends the others, and is raised as it is."""
    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(count):
                group.create_task(work())
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None


def in_turns(items: Iterable[T]) -> Iterator[T]:
    """For a thread to go through. Now and then it stands still for one round of the event loop,
    which would otherwise have to win the GIL back after each of its system calls."""
    loop = asyncio.get_running_loop()

    def paced() -> Iterator[T]:
        until = time.perf_counter() + _TURN_SECONDS
        for item in items:
            if time.perf_counter() > until:
                has_run = threading.Event()
                loop.call_soon_threadsafe(has_run.set)
                has_run.wait(1)
                until = time.perf_counter() + _TURN_SECONDS
            yield item

    return paced()
