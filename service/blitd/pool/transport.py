"""What the runtime needs of a way to reach workers."""

from collections.abc import AsyncIterable, AsyncIterator, Collection
from contextlib import AbstractAsyncContextManager
from typing import Protocol

from blitd.model.batch import Batch, BuiltMips, Outcome
from blitd.model.handles import Device
from blitd.model.terms import Terms, WorkerStatus

Chunk = bytes | memoryview


class Session(Protocol):
    """One request's line to a worker. What it leaves on the device goes when it ends."""

    async def upload(self, name: str, size: int, chunks: AsyncIterable[Chunk]) -> None:
        """Stage at most `size` bytes for the next batch; the rest are zeros."""

    async def run(self, batch: Batch) -> Outcome:
        """When cancelled, this either leaves the batch without effect or lets it finish."""

    async def submit(self, batch: Batch) -> None:
        """Start a batch as a job, which outlives the session."""

    async def cancel(self, job: str) -> None: ...

    def download(self, size: int) -> AsyncIterator[bytes]:
        """The last batch's output."""

    async def versions(self, ids: Collection[str]) -> dict[str, int]: ...

    async def fresh_mips(self, id: str) -> BuiltMips | None: ...

    async def status(self) -> WorkerStatus: ...

    async def collect(self) -> None:
        """Free the memory that no handle uses any more."""


class Transport(Protocol):
    def session(self, device: Device, terms: Terms) -> AbstractAsyncContextManager[Session]: ...
