"""The threads that an event loop hands its blocking work to."""

import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from functools import partial
from typing import Any, TypeVar

T = TypeVar("T")

current_tenant: ContextVar[str | None] = ContextVar("current_tenant", default=None)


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


class ThreadsPerTenant(ThreadsAsNeeded):
    """Bounds the threads of the `current_tenant`, including those whose requests have gone."""

    def __init__(self, most: int) -> None:
        super().__init__()
        self._most = most
        self._guard = threading.Lock()
        self._busy: Counter[Hashable] = Counter()
        self._queued: defaultdict[Hashable, dict[Future[Any], Callable[[], Any]]]
        self._queued = defaultdict(dict)

    def submit(self, work: Callable[..., T], /, *arguments: Any, **options: Any) -> Future[T]:
        return self.submit_for(current_tenant.get(), partial(work, *arguments, **options))

    def submit_for(self, tenant: Hashable, work: Callable[[], T]) -> Future[T]:
        """Anything can stand for a tenant, and then has a bound of its own."""
        future = Future[T]()
        with self._guard:
            self._queued[tenant][future] = work
            if has_room := self._busy[tenant] < self._most:
                self._busy[tenant] += 1
        if has_room:
            super().submit(self._work_off, tenant)
        else:
            future.add_done_callback(partial(self._forget, tenant))
        return future

    def _forget(self, tenant: Hashable, future: Future[Any]) -> None:
        with self._guard:
            self._queued[tenant].pop(future, None)

    def _work_off(self, tenant: Hashable) -> None:
        while True:
            with self._guard:
                if (future := next(iter(self._queued[tenant]), None)) is None:
                    self._busy[tenant] -= 1
                    return
                work = self._queued[tenant].pop(future)
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(work())
                except BaseException as error:
                    future.set_exception(error)
