"""How the runtime reaches workers. A transport only carries a call and its answer."""

import asyncio
import mmap
import os
from abc import ABC, abstractmethod
from collections.abc import AsyncIterable, AsyncIterator, Collection
from contextlib import AbstractAsyncContextManager
from typing import Any, Protocol

from blitd.logs import request_id
from blitd.model.batches.batch import Batch, Outcome
from blitd.model.devices import Device, WorkerStatus
from blitd.model.errors import BlitError, Cancelled, Code
from blitd.model.images.regions import PIECE_BYTES
from blitd.model.sharing.allowance import NO_TENANT, Allowance
from blitd.pool.messages import (
    AnyMessage,
    CancelJob,
    Clear,
    Collect,
    Envelope,
    GetStatus,
    GetVersions,
    HandOver,
    Message,
    Read,
    Run,
    Submit,
    T,
    Write,
    slot_at,
)

Chunk = bytes | memoryview

_FEW_OPERATIONS = 64
"""A longer batch is encoded in a thread, since it would hold up the event loop."""


class WorkerClient(ABC):
    """One request's connection to a worker. What it leaves on the device goes when it ends."""

    _most_beside_batch = 0
    """The bytes that one call can carry to the worker, although it also brings pixels back."""

    def __init__(self, device: Device, slots: mmap.mmap) -> None:
        self.device = device
        self.allowance = NO_TENANT
        self._slots = slots
        """Two pieces of pixels: the worker has one while the other is filled or emptied."""
        self._uploading = asyncio.Lock()
        self._awaits_answer = False
        self._holds_memory = False
        self._output_bytes = 0
        self._first: Write | None = None

    @property
    def is_clean(self) -> bool:
        """The worker neither does nor keeps anything for it."""
        return not (self._awaits_answer or self._holds_memory)

    async def upload(self, name: str, size: int, chunks: AsyncIterable[Chunk]) -> None:
        """Stage at most `size` bytes for the next batch; the rest are zeros."""
        async with self._uploading:
            self._holds_memory = True
            sent = filled = 0
            async for chunk in chunks:
                rest = memoryview(chunk)
                while rest:
                    if filled == PIECE_BYTES:
                        await self._begin(Write(name, size, sent, filled))
                        sent, filled = sent + filled, 0
                    piece, rest = rest[: PIECE_BYTES - filled], rest[PIECE_BYTES - filled :]
                    self._slots[slot_at(sent + filled, len(piece))] = piece
                    filled += len(piece)
            await self._call(Write(name, size, sent, filled))

    async def upload_file(self, name: str, size: int, descriptor: int) -> None:
        """Stage the first `size` bytes of a file that is in memory."""

        async def pieces() -> AsyncIterator[bytes]:
            for offset in range(0, size, PIECE_BYTES):
                yield os.pread(descriptor, min(PIECE_BYTES, size - offset), offset)

        await self.upload(name, size, pieces())

    async def clear(self) -> None:
        """Free all that has been staged."""
        await self._call(Clear())
        self._holds_memory = False

    async def stage(self, name: str, data: memoryview, *, is_last: bool) -> None:
        """As `upload`. The last one before a `run` may go in the same call as the batch."""
        if is_last and 0 < len(data) <= self._most_beside_batch:
            self._holds_memory, self._first = True, Write(name, len(data), 0, len(data))
            self._slots[self._first.slot] = data
        else:
            await self.upload(name, len(data), chained(data))

    async def run(self, batch: Batch) -> Outcome:
        """When cancelled, this either leaves the batch without effect or lets it finish."""
        size = batch.temps[batch.output] if batch.output else 0
        first, self._first = self._first, None
        # The answer brings the output's first piece along.
        outcome = await self._call(Run(batch, min(size, PIECE_BYTES), first))
        self._output_bytes, self._holds_memory = size, size > PIECE_BYTES
        return outcome

    async def submit(self, batch: Batch) -> None:
        """Start a batch as a job, which outlives the request."""
        await self._call(Submit(batch))
        self._holds_memory = False

    async def hand_over(self, ids: list[str], destination: str) -> None:
        """Let another device have these allocations, after the batches that wait for them."""
        await self._call(HandOver(ids, destination))

    async def cancel(self, job: str) -> None:
        await self._call(CancelJob(job))

    async def download(self) -> AsyncIterator[bytes]:
        """The last batch's output, and never more: the rest of a slot is some earlier request's."""
        size = self._output_bytes
        for offset in range(0, size, PIECE_BYTES):
            if rest := max(0, size - offset - PIECE_BYTES):
                await self._begin(Read(offset + PIECE_BYTES, min(PIECE_BYTES, rest)))
            elif offset:
                await self._finish()
                self._holds_memory = False
            yield self._slots[slot_at(offset, min(PIECE_BYTES, size - offset))]

    async def whole_output(self) -> memoryview:
        """The same in one piece, which holds only until this client's next call or its end."""
        if (size := self._output_bytes) <= PIECE_BYTES:
            return memoryview(self._slots)[:size]
        whole, filled = memoryview(bytearray(size)), 0
        async for piece in self.download():
            whole[filled : filled + len(piece)] = piece
            filled += len(piece)
        return whole

    async def versions(self, ids: Collection[str]) -> dict[str, int]:
        return await self._call(GetVersions(ids))

    async def status(self) -> WorkerStatus:
        return await self._call(GetStatus())

    async def collect(self) -> None:
        """Free the memory that no handle uses any more."""
        await self._call(Collect())

    async def _call(self, message: Message[T]) -> T:
        """Never retried: a call that got no answer may have run."""
        assert isinstance(message, AnyMessage)
        await self._begin(message)
        try:
            answer: T = await self._finish()
        except asyncio.CancelledError:
            if not isinstance(message, Run | Submit) or not self._awaits_answer:
                raise
            self._give_up()
            answer = await self._finish()
        return answer

    async def _begin(self, message: AnyMessage) -> None:
        """If this is cancelled, nothing has been sent."""
        envelope = Envelope(self.device.epoch, self.allowance, request_id.get(), message)
        if isinstance(message, Run | Submit) and len(message.batch.operations) > _FEW_OPERATIONS:
            payload = await asyncio.to_thread(envelope.encode)
        else:
            payload = envelope.encode()
        if self._awaits_answer:
            await self._finish()
        self._awaits_answer = True
        self._send(message, payload)

    async def _finish(self) -> Any:
        answer = await self._receive()
        self._awaits_answer = False
        if isinstance(answer, Cancelled):
            raise asyncio.CancelledError
        if isinstance(answer, BlitError):
            raise answer
        return answer

    @abstractmethod
    def _send(self, message: AnyMessage, payload: bytes) -> None:
        """`payload` is the message's envelope, encoded."""

    @abstractmethod
    async def _receive(self) -> Any:
        """Can be cancelled and called again."""

    @abstractmethod
    def _give_up(self) -> None:
        """If this is in time, the answer is `Cancelled`."""


class Transport(Protocol):
    def connect(
        self, device: Device, allowance: Allowance
    ) -> AbstractAsyncContextManager[WorkerClient]: ...


def unavailable(device: Device) -> BlitError:
    return BlitError(Code.DEVICE_UNAVAILABLE, f"the worker of {device.id} is being replaced")


async def chained(first: Chunk, rest: AsyncIterator[Chunk] | None = None) -> AsyncIterator[Chunk]:
    yield first
    if rest is not None:
        async for chunk in rest:
            yield chunk
