"""The threads that an event loop hands its blocking work to."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")


class ThreadsAsNeeded(ThreadPoolExecutor):
    """As many threads as were ever busy at once, so that quick work never waits behind slow.

    One large pool will not do: since Python 3.12 it loses count of its idle threads under load,
    and goes on starting new ones.
    """

    def __init__(self) -> None:
        super().__init__()
        self._idle: list[ThreadPoolExecutor] = []

    def submit(self, work: Callable[..., T], /, *arguments: Any, **options: Any) -> Future[T]:
        thread = self._idle.pop() if self._idle else ThreadPoolExecutor(1)
        future = thread.submit(work, *arguments, **options)
        future.add_done_callback(lambda _: self._idle.append(thread))
        return future
