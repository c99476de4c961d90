"""Long work, kept off the event loop and shared out between tenants."""

import asyncio
from collections.abc import Callable
from typing import TypeVar, TypeVarTuple

from blitd.files.lines import TenantLines

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")


class TenantThreads(TenantLines):
    async def run(self, tenant: str, work: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
        async with self.turn(tenant):
            return await asyncio.to_thread(work, *arguments)
