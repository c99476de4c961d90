"""An API process's end of the local transport."""

import asyncio
import mmap
import os
import pickle
import socket
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, NamedTuple, Self

from blitd.model.devices import Device, DeviceState
from blitd.model.images.regions import PIECE_BYTES
from blitd.model.sharing.allowance import Allowance
from blitd.pool.messages import SLOTS_BYTES, AnyMessage, Load
from blitd.pool.transport import WorkerClient, unavailable
from blitd.pool.wire import GIVE_UP, LENGTH, MOST_FILES, framed

_IDLE_CONNECTIONS = 16


class _File(NamedTuple):
    size: int
    descriptor: int


class LocalClient(WorkerClient):
    _most_beside_batch = PIECE_BYTES

    def __init__(
        self,
        device: Device,
        connection: socket.socket,
        streams: tuple[asyncio.StreamReader, asyncio.StreamWriter],
        segment: mmap.mmap,
    ) -> None:
        super().__init__(device, segment)
        self._reader, self._writer = streams
        self._connection = connection
        self._length: int | None = None
        self._files: dict[str, _File] = {}
        """Those that wait to be staged."""

    @classmethod
    async def open(cls, device: Device) -> Self:
        connection = socket.socket(socket.AF_UNIX)
        descriptor = os.memfd_create("blitd-pixels")
        try:
            os.ftruncate(descriptor, SLOTS_BYTES)
            connection.setblocking(False)
            connection.connect(device.address)
            socket.send_fds(connection, [b"\0"], [descriptor])
            segment = mmap.mmap(descriptor, SLOTS_BYTES)
        except OSError as error:
            connection.close()
            raise unavailable(device) from error
        finally:
            os.close(descriptor)
        return cls(device, connection, await asyncio.open_unix_connection(sock=connection), segment)

    @property
    def is_reusable(self) -> bool:
        return self.is_clean and not self._reader.at_eof()

    async def upload_file(self, name: str, size: int, descriptor: int) -> None:
        """The worker reads it by itself, along with any others that are waiting by then."""
        self._files[name] = _File(size, descriptor)
        try:
            async with self._uploading:
                if name in self._files:
                    self._holds_memory = True
                    files = {it: self._files.pop(it) for it in list(self._files)[:MOST_FILES]}
                    sizes = {it: file.size for it, file in files.items()}
                    await self._call(Load(sizes, [file.descriptor for file in files.values()]))
        finally:
            self._files.pop(name, None)

    def close(self) -> None:
        self._writer.close()

    def _send(self, message: AnyMessage, payload: bytes) -> None:
        if self._writer.is_closing():
            raise unavailable(self.device)
        if not isinstance(message, Load):
            return self._writer.write(framed(payload))
        # The last call has been answered, so the socket is empty and takes all of this.
        try:
            socket.send_fds(self._connection, [framed(payload)], message.descriptors)
        except OSError as error:
            raise unavailable(self.device) from error

    async def _receive(self) -> Any:
        try:
            if self._length is None:
                [self._length] = LENGTH.unpack(await self._reader.readexactly(LENGTH.size))
            payload, self._length = await self._reader.readexactly(self._length), None
        except (OSError, EOFError) as error:
            raise unavailable(self.device) from error
        return pickle.loads(payload)

    def _give_up(self) -> None:
        if not self._writer.is_closing():
            self._writer.write(GIVE_UP)


class LocalTransport:
    def __init__(self) -> None:
        self._idle: defaultdict[str, list[LocalClient]] = defaultdict(list)

    @asynccontextmanager
    async def connect(self, device: Device, allowance: Allowance) -> AsyncIterator[LocalClient]:
        if device.state is not DeviceState.READY:
            raise unavailable(device)
        client = self._reuse(device) or await LocalClient.open(device)
        client.allowance = allowance
        try:
            yield client
        finally:
            self._keep_or_close(client)

    def _reuse(self, device: Device) -> LocalClient | None:
        while idle := self._idle[device.id]:
            client = idle.pop()
            if client.device.epoch == device.epoch and client.is_reusable:
                return client
            client.close()
        return None

    def _keep_or_close(self, client: LocalClient) -> None:
        idle = self._idle[client.device.id]
        if client.is_reusable and len(idle) < _IDLE_CONNECTIONS:
            idle.append(client)
        else:
            client.close()
