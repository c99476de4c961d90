"""Decodes files in child processes, which can crash or be killed without harm."""

import asyncio
import json
import os
import socket
import subprocess
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from typing import Any, BinaryIO, NamedTuple, Self

from blitd.child import python_command
from blitd.files.budget import Budget
from blitd.files.sandbox.environment import bare_environment
from blitd.files.sniff import HEAD_BYTES, file_type
from blitd.model.errors import BlitError, Code
from blitd.model.files.file_shape import FileShape
from blitd.model.images.requests import ImportOptions
from blitd.model.limits import Limits
from blitd.model.sharing.allowance import Allowance

_CHUNK_BYTES = 1 << 20
_SHARED_BYTES = 48 << 20
_GRANTED_BYTES = 16 << 20
"""Are set aside before a file is opened, since asking would cost a small file much of its time."""


class _Crashed(BlitError):
    """The decoder ended without an answer."""


class Decoder:
    """One child process; decoder_process.py describes the exchange."""

    def __init__(
        self,
        process: subprocess.Popen[bytes],
        streams: tuple[asyncio.StreamReader, asyncio.StreamWriter],
        shared: BinaryIO,
        seconds: float,
    ) -> None:
        self._shared = shared
        self._process = process
        self._reader, self._writer = streams
        self._seconds = seconds
        self._is_busy = False
        self.has_decoded = False

    @classmethod
    async def start(cls, seconds: float) -> Self:
        ours, theirs = socket.socketpair()
        ours.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _CHUNK_BYTES)
        shared = os.fdopen(os.memfd_create("texels"), "rb", buffering=0)
        os.ftruncate(descriptor := shared.fileno(), _SHARED_BYTES)
        with theirs:
            command = [*python_command("blitd.files.decoder_process"), str(descriptor)]
            process = subprocess.Popen(  # noqa: ASYNC220
                command, stdin=theirs.fileno(), pass_fds=[descriptor], env=bare_environment()
            )
        streams = await asyncio.open_unix_connection(sock=ours, limit=_CHUNK_BYTES)
        return cls(process, streams, shared, seconds)

    @property
    def is_reusable(self) -> bool:
        return not self._is_busy and self._process.poll() is None

    def kill(self) -> None:
        self._process.kill()
        self._writer.close()
        self._shared.close()
        asyncio.get_running_loop().run_in_executor(None, self._process.wait)

    async def open(
        self, type: str, file: BinaryIO, options: ImportOptions, granted: int
    ) -> FileShape:
        self._is_busy = True
        size = file.seek(0, os.SEEK_END)
        file.seek(0)
        job = {
            "type": type,
            "size": size,
            "options": options.for_decoder(),
            "granted_bytes": granted,
        }
        async with self._with_timeout():
            # Most files are one chunk, and the way to a thread takes longer than reading that.
            await self._send(json.dumps(job).encode() + b"\n", file.read(_CHUNK_BYTES))
            for _ in range(_CHUNK_BYTES, size, _CHUNK_BYTES):
                await self._send(await asyncio.to_thread(file.read, _CHUNK_BYTES))
            shape = FileShape(**await self._answer())
        self.has_decoded = shape.decoded_bytes <= granted
        return shape

    async def decode(self) -> None:
        if not self.has_decoded:
            async with self._with_timeout():
                await self._send(b"\n")
                await self._answer()

    @contextmanager
    def texels(self, size: int) -> Iterator[int | AsyncIterator[bytes]]:
        """The descriptor of a file that starts with them, or else their chunks."""
        yield self._shared.fileno() if size <= _SHARED_BYTES else self._chunks(size)
        self._is_busy = False

    async def _chunks(self, size: int) -> AsyncIterator[bytes]:
        for offset in range(0, size, _CHUNK_BYTES):
            async with self._with_timeout():
                chunk = await self._reader.readexactly(min(_CHUNK_BYTES, size - offset))
            yield chunk

    async def _send(self, *pieces: bytes) -> None:
        # Otherwise uvloop raises a RuntimeError.
        if self._writer.is_closing():
            raise ConnectionResetError
        self._writer.writelines(pieces)
        await self._writer.drain()

    async def _answer(self) -> Any:
        answer = json.loads(await self._reader.readuntil())
        if "error" in answer:
            self._is_busy = False
            code, detail, field = answer["error"]
            raise BlitError(Code(code), detail, field)
        return answer

    @asynccontextmanager
    async def _with_timeout(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(self._seconds):
                yield
        except TimeoutError:
            detail = f"the file took over {self._seconds:g} s to decode (max_decode_seconds)"
            raise BlitError(Code.TOO_LARGE, detail) from None
        except (ConnectionError, EOFError) as error:
            raise _Crashed(Code.INVALID_FILE, "the file made its decoder crash") from error


class PendingDecode(NamedTuple):
    """A file whose header has been read, and whose decoded size is within the limits."""

    shape: FileShape
    decoder: Decoder


class Decoders:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._slots = Budget(own=1, shared=limits.max_decodes - 1)
        self._bytes = Budget.of_bytes(limits.max_decoded_bytes)
        # A pixel takes a byte or more, so a file of this size is within every limit.
        self._granted = min(_GRANTED_BYTES, self._bytes.own, limits.max_pixels)
        self._idle: list[Decoder] = []

    async def warm_up(self) -> None:
        self._idle.append(await Decoder.start(self._limits.max_decode_seconds))

    @asynccontextmanager
    async def open(
        self, file: BinaryIO, options: ImportOptions, allowance: Allowance
    ) -> AsyncIterator[PendingDecode]:
        file.seek(0)
        type = file_type(file.read(HEAD_BYTES))
        with await self._slots.take(1, allowance.tenant) as cleanup:
            granted = min(self._granted, allowance.staging_bytes)
            with await self._bytes.take(granted, allowance.tenant):
                pending = await self._read_header(type, file, options, granted, cleanup)
                if pending.decoder.has_decoded:
                    yield pending
                    return
            pending.shape.check(self._limits)
            allowance.check_request(pending.shape.sent_bytes)
            with await self._bytes.take(pending.shape.decoded_bytes, allowance.tenant):
                yield pending

    async def _read_header(
        self, type: str, file: BinaryIO, options: ImportOptions, granted: int, cleanup: ExitStack
    ) -> PendingDecode:
        if decoder := self._reuse():
            cleanup.callback(self._keep_or_kill, decoder)
            # One that was killed while idle seems alive for a moment, so a new one decides.
            with suppress(_Crashed):
                return PendingDecode(await decoder.open(type, file, options, granted), decoder)
        decoder = await Decoder.start(self._limits.max_decode_seconds)
        cleanup.callback(self._keep_or_kill, decoder)
        return PendingDecode(await decoder.open(type, file, options, granted), decoder)

    def _keep_or_kill(self, decoder: Decoder) -> None:
        if decoder.is_reusable and len(self._idle) <= self._limits.max_decodes:
            self._idle.append(decoder)
        else:
            decoder.kill()

    def _reuse(self) -> Decoder | None:
        while self._idle:
            if (decoder := self._idle.pop()).is_reusable:
                return decoder
            decoder.kill()
        return None
