"""Keeps the files of one request until their decoders have read them."""

import io
import os
import tempfile
from asyncio import to_thread
from typing import IO, Any, BinaryIO, NamedTuple, cast

from blitd.runtime.in_flight import InFlight
from blitd.store.pixels import disk_errors

_PIECE_BYTES = 1 << 20
_MEMORY_FOR_REQUEST = 32 << 20
_MEMORY_FOR_TENANT = 128 << 20


class _Tail(NamedTuple):
    """What is not in the file yet."""

    start: int
    data: bytearray


class Spool:
    """In memory while it and its tenant's other bodies are small, or else in one nameless file."""

    def __init__(self, in_flight: InFlight) -> None:
        self.size = 0
        self._in_flight = in_flight
        self._tail = _Tail(0, bytearray())
        self._file: IO[bytes] | None = None

    def append(self, data: bytes | memoryview) -> None:
        self._tail.data.extend(data)
        self.size += len(data)

    async def make_room(self) -> None:
        """To be called after each chunk of the body."""
        is_large = self.size > _MEMORY_FOR_REQUEST or self._in_flight.of_tenant > _MEMORY_FOR_TENANT
        if len(self._tail.data) >= _PIECE_BYTES and (is_large or self._file):
            await self._write()

    async def finish(self) -> None:
        if self._file:
            await self._write()

    def read(self, start: int, end: int) -> bytes:
        """Any thread may read, while more is appended."""
        written, rest = self._tail
        head = b""
        if self._file and start < written:
            head = os.pread(self._file.fileno(), min(end, written) - start, start)
        return head + rest[max(0, start - written) : max(0, end - written)]

    def section(self, start: int, end: int) -> BinaryIO:
        return cast(BinaryIO, _Section(self, start, end))

    def close(self) -> None:
        self._tail = _Tail(self.size, bytearray())
        if self._file:
            self._file.close()

    async def _write(self) -> None:
        data = memoryview(self._tail.data)
        with disk_errors():
            # Unbuffered, so that a full disk shows here and not when the file is closed.
            self._file = self._file or tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
            while data:
                data = data[await to_thread(self._file.write, data) :]
        self._tail = _Tail(self.size, bytearray())


class _Section(io.RawIOBase):
    def __init__(self, spool: Spool, start: int, end: int) -> None:
        self._spool = spool
        self._start = self._position = start
        self._end = end

    def readable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = (self._start, self._position, self._end)[whence] + offset
        return self._position - self._start

    def read(self, size: int = -1) -> bytes:
        end = self._end if size < 0 else min(self._end, self._position + size)
        data = self._spool.read(self._position, end)
        self._position += len(data)
        return data

    def readinto(self, buffer: Any) -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)
