"""Decodes files in child processes, which can crash or be killed without harm."""

import asyncio
import json
import os
import socket
import subprocess
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from itertools import accumulate
from typing import Any, BinaryIO, NamedTuple, Self, TypeVar

from pydantic import NonNegativeInt, TypeAdapter, ValidationError

from blitd.child import python_command
from blitd.files.budget import Budget
from blitd.files.sandbox.environment import bare_environment
from blitd.files.sniff import HEAD_BYTES, file_type
from blitd.model.errors import BlitError, Code
from blitd.model.files.file_shape import FileShape
from blitd.model.images.requests import ImportOptions
from blitd.model.limits import Limits
from blitd.model.sharing.allowance import Allowance
from blitd.model.sources.reading import FILE_DECODER, A, Job, Q

T = TypeVar("T")

_CHUNK_BYTES = 1 << 20
_SHARED_BYTES = 48 << 20
_GRANTED_BYTES = 16 << 20
"""Are set aside before a file is opened, since asking would cost a small file much of its time."""
_SIZES = TypeAdapter(list[NonNegativeInt])


class _Crashed(BlitError):
    """The decoder ended without an answer."""


class Decoder:
    """One child process; decoder_process.py and serving.py describe the exchange."""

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
    async def start(cls, program: str, seconds: float) -> Self:
        ours, theirs = socket.socketpair()
        ours.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _CHUNK_BYTES)
        shared = os.fdopen(os.memfd_create("texels"), "rb", buffering=0)
        os.ftruncate(descriptor := shared.fileno(), _SHARED_BYTES)
        with theirs:
            command = [*python_command(program), str(descriptor)]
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

    async def ask(
        self, job: Job[Q, A], question: Q, blobs: Sequence[bytes], most: int
    ) -> tuple[A, list[bytes]]:
        self._is_busy = True
        sent = [question.model_dump_json().encode(), *blobs]
        order = {"job": job.name, "sizes": list(map(len, sent))}
        async with self._with_timeout():
            await self._send(json.dumps(order).encode() + b"\n", *filter(None, sent))
            try:
                sizes = _SIZES.validate_python((await self._answer()).get("sizes"))
                if sum(sizes) > most:
                    detail = f"what the file holds comes to {sum(sizes)} bytes, not at most {most}"
                    raise BlitError(Code.TOO_LARGE, detail)
                text, *answered = await self._blobs(sizes) or [b""]
                answer = job.answer.model_validate_json(text)
            except ValidationError as error:
                detail = f"the file holds impossible values: {error.errors()[0]['msg']:.200}"
                raise BlitError(Code.INVALID_FILE, detail) from None
        self._is_busy = False
        return answer, answered

    async def _blobs(self, sizes: list[int]) -> list[bytes]:
        if sum(sizes) > _SHARED_BYTES:
            return [await self._reader.readexactly(size) for size in sizes]
        starts = accumulate(sizes, initial=0)
        return [os.pread(self._shared.fileno(), *it) for it in zip(sizes, starts, strict=False)]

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
        self._idle: dict[str, list[Decoder]] = defaultdict(list)
        """By their program."""
        self._jobs: set[asyncio.Task[Any]] = set()

    async def warm_up(self) -> None:
        decoder = await Decoder.start(FILE_DECODER, self._limits.max_decode_seconds)
        self._idle[FILE_DECODER].append(decoder)

    @asynccontextmanager
    async def open(
        self, file: BinaryIO, options: ImportOptions, allowance: Allowance
    ) -> AsyncIterator[PendingDecode]:
        file.seek(0)
        type = file_type(file.read(HEAD_BYTES))
        granted = min(self._granted, allowance.staging_bytes)

        async def read_header(decoder: Decoder) -> PendingDecode:
            return PendingDecode(await decoder.open(type, file, options, granted), decoder)

        with await self._slots.take(1, allowance.tenant) as cleanup:
            with await self._bytes.take(granted, allowance.tenant):
                pending = await self._begin(FILE_DECODER, read_header, cleanup)
                if pending.decoder.has_decoded:
                    yield pending
                    return
            pending.shape.check(self._limits)
            allowance.check_request(pending.shape.sent_bytes)
            with await self._bytes.take(pending.shape.decoded_bytes, allowance.tenant):
                yield pending

    async def ask(
        self, tenant: str, job: Job[Q, A], question: Q, blobs: Sequence[bytes], most: int
    ) -> tuple[A, list[bytes]]:
        """`most` is the memory that the job may need, and bounds its answer."""

        async def do(held: ExitStack) -> tuple[A, list[bytes]]:
            with held:
                return await self._begin(
                    job.program, lambda decoder: decoder.ask(job, question, blobs, most), held
                )

        with await self._slots.take(1, tenant) as held:
            size = min(most, self._limits.max_decoded_bytes)
            held.enter_context(await self._bytes.take(size, tenant))
            running = asyncio.create_task(do(held.pop_all()))
        self._jobs.add(running)
        running.add_done_callback(self._forget)
        # Viewers give up tiles all the time, and to stop a decoder is to kill it.
        return await asyncio.shield(running)

    def _forget(self, job: asyncio.Task[Any]) -> None:
        self._jobs.remove(job)
        # If the request has gone, no one else will look at a failure.
        if not job.cancelled():
            job.exception()

    async def _begin(
        self, program: str, work: Callable[[Decoder], Awaitable[T]], cleanup: ExitStack
    ) -> T:
        idle = self._idle[program]
        if decoder := _reuse(idle):
            cleanup.callback(self._keep_or_kill, decoder, idle)
            # One that was killed while idle seems alive for a moment, so a new one decides.
            with suppress(_Crashed):
                return await work(decoder)
        decoder = await Decoder.start(program, self._limits.max_decode_seconds)
        cleanup.callback(self._keep_or_kill, decoder, idle)
        return await work(decoder)

    def _keep_or_kill(self, decoder: Decoder, idle: list[Decoder]) -> None:
        if decoder.is_reusable and len(idle) <= self._limits.max_decodes:
            idle.append(decoder)
        else:
            decoder.kill()


def _reuse(idle: list[Decoder]) -> Decoder | None:
    while idle:
        if (decoder := idle.pop()).is_reusable:
            return decoder
        decoder.kill()
    return None
