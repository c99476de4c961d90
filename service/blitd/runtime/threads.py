"""Long work, kept off the event loop and shared out between tenants."""

import asyncio
from collections.abc import Callable
from typing import TypeVar, TypeVarTuple
from weakref import WeakValueDictionary

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")


class TenantThreads:
    def __init__(self, each: int) -> None:
        self._each = each
        self._lines: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()

    async def run(self, tenant: str, work: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
        async with self._lines.setdefault(tenant, asyncio.Semaphore(self._each)):
            return await asyncio.to_thread(work, *arguments)
