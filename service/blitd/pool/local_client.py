"""An API process's end of the local transport."""

import asyncio
import mmap
import os
import pickle
import socket
from collections import defaultdict
from collections.abc import AsyncIterable, AsyncIterator, Collection
from contextlib import asynccontextmanager
from typing import Any, Self, cast

from blitd.logs import request_id
from blitd.model.batch import Batch, BuiltMips, Outcome
from blitd.model.errors import BlitError, Cancelled, Code
from blitd.model.handles import Device, DeviceState
from blitd.model.regions import PIECE_BYTES
from blitd.model.terms import NO_TENANT, Terms, WorkerStatus
from blitd.pool.transport import Chunk
from blitd.pool.wire import GIVE_UP, LENGTH, frame

_IDLE_CONNECTIONS = 16


class LocalSession:
    def __init__(
        self,
        device: Device,
        streams: tuple[asyncio.StreamReader, asyncio.StreamWriter],
        segment: mmap.mmap,
    ) -> None:
        self.device = device
        self.terms = NO_TENANT
        self._reader, self._writer = streams
        self._segment = segment
        self._uploading = asyncio.Lock()
        self._awaits_answer = False
        self._holds_memory = False

    @classmethod
    async def open(cls, device: Device) -> Self:
        connection = socket.socket(socket.AF_UNIX)
        descriptor = os.memfd_create("blitd-pixels")
        try:
            os.ftruncate(descriptor, PIECE_BYTES)
            connection.setblocking(False)
            connection.connect(device.address)
            socket.send_fds(connection, [b"\0"], [descriptor])
            segment = mmap.mmap(descriptor, PIECE_BYTES)
        except OSError as error:
            connection.close()
            raise _unavailable(device) from error
        finally:
            os.close(descriptor)
        return cls(device, await asyncio.open_unix_connection(sock=connection), segment)

    @property
    def is_reusable(self) -> bool:
        return not (self._awaits_answer or self._holds_memory or self._reader.at_eof())

    def close(self) -> None:
        self._writer.close()
        self._segment.close()

    async def upload(self, name: str, size: int, chunks: AsyncIterable[Chunk]) -> None:
        async with self._uploading:
            self._holds_memory = True
            sent = filled = 0
            async for chunk in chunks:
                rest = memoryview(chunk)
                while rest:
                    if filled == PIECE_BYTES:
                        await self._call("write", name, size, sent, filled)
                        sent, filled = sent + filled, 0
                    piece, rest = rest[: PIECE_BYTES - filled], rest[PIECE_BYTES - filled :]
                    self._segment[filled : filled + len(piece)] = piece
                    filled += len(piece)
            await self._call("write", name, size, sent, filled)

    async def run(self, batch: Batch) -> Outcome:
        self._holds_memory = False
        outcome: Outcome = await self._call("run", batch)
        self._holds_memory = batch.output is not None
        return outcome

    async def submit(self, batch: Batch) -> None:
        self._holds_memory = False
        await self._call("submit", batch)

    async def cancel(self, job: str) -> None:
        await self._call("cancel", job)

    async def download(self, size: int) -> AsyncIterator[bytes]:
        for offset in range(0, size, PIECE_BYTES):
            length = min(PIECE_BYTES, size - offset)
            await self._call("read", offset, length)
            self._holds_memory = offset + length < size
            yield self._segment[:length]

    async def versions(self, ids: Collection[str]) -> dict[str, int]:
        return cast(dict[str, int], await self._call("versions", ids))

    async def fresh_mips(self, id: str) -> BuiltMips | None:
        return cast(BuiltMips | None, await self._call("fresh_mips", id))

    async def status(self) -> WorkerStatus:
        return cast(WorkerStatus, await self._call("status"))

    async def collect(self) -> None:
        await self._call("collect")

    async def _call(self, *call: Any) -> Any:
        """Never retried: a call that got no answer may have run."""
        if self._writer.is_closing():
            raise _unavailable(self.device)
        self._awaits_answer = True
        try:
            self._writer.write(frame((self.device.epoch, self.terms, request_id.get(), *call)))
            try:
                head = await self._reader.readexactly(LENGTH.size)
            except asyncio.CancelledError:
                if call[0] not in ("run", "submit"):
                    raise
                self._writer.write(GIVE_UP)
                head = await self._reader.readexactly(LENGTH.size)
            answer = pickle.loads(await self._reader.readexactly(*LENGTH.unpack(head)))
        except (OSError, EOFError) as error:
            raise _unavailable(self.device) from error
        self._awaits_answer = False
        if isinstance(answer, Cancelled):
            raise asyncio.CancelledError
        if isinstance(answer, BlitError):
            raise answer
        return answer


class LocalTransport:
    def __init__(self) -> None:
        self._idle: defaultdict[str, list[LocalSession]] = defaultdict(list)

    @asynccontextmanager
    async def session(self, device: Device, terms: Terms) -> AsyncIterator[LocalSession]:
        if device.state is not DeviceState.READY:
            raise _unavailable(device)
        session = self._reuse(device) or await LocalSession.open(device)
        session.terms = terms
        try:
            yield session
        finally:
            self._keep_or_close(session)

    def _reuse(self, device: Device) -> LocalSession | None:
        while idle := self._idle[device.id]:
            session = idle.pop()
            if session.device.epoch == device.epoch and session.is_reusable:
                return session
            session.close()
        return None

    def _keep_or_close(self, session: LocalSession) -> None:
        idle = self._idle[session.device.id]
        if session.is_reusable and len(idle) < _IDLE_CONNECTIONS:
            idle.append(session)
        else:
            session.close()


def _unavailable(device: Device) -> BlitError:
    return BlitError(Code.DEVICE_UNAVAILABLE, f"the worker of {device.id} is being replaced")
