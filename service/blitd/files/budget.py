"""A bound on the bytes that tasks hold at one time."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from blitd.files.lines import TenantLines


class ByteBudget:
    def __init__(self, total: int) -> None:
        self._free = total
        self._turn = asyncio.Lock()
        self._freed = asyncio.Event()
        self._lines = TenantLines(1)

    @asynccontextmanager
    async def reserve(self, size: int, tenant: str) -> AsyncIterator[None]:
        """Wait in turn for `size` bytes, which must be no more than the total."""
        # Only the first of each tenant's tasks stands in the common line.
        async with self._lines.turn(tenant), self._turn:
            while size > self._free:
                self._freed.clear()
                await self._freed.wait()
            self._free -= size
        try:
            yield
        finally:
            self._free += size
            self._freed.set()
