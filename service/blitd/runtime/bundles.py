"""Makes one answer of a batch's several results."""

import asyncio
import shutil
import threading
import time
import weakref
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import ExitStack
from tempfile import SpooledTemporaryFile

import numpy as np
from numpy.typing import NDArray

from blitd.files.form_data import FormData
from blitd.files.writers import encode, file_header
from blitd.model.files.bundle import Bundle, TableOfContents, is_streamed
from blitd.model.files.output import Output
from blitd.pool.transport import Chunk
from blitd.runtime.download import CHUNK_BYTES
from blitd.runtime.threads import run_holding, side_by_side
from blitd.store.pixels import disk_errors

_MOST_IN_MEMORY = 8 << 20
_FEW_TABLE_BYTES = 16 << 10

TakeEncoder = Callable[[int], Awaitable[ExitStack]]
"""Waits for the right to encode so many bytes."""


class BundleAnswer:
    """Pictures are encoded before it begins, and the other results stream from the device."""

    def __init__(self, bundle: Bundle, pieces: AsyncIterator[bytes]) -> None:
        self.form = FormData(bundle.boundary)
        self.size = 0
        self.pictures = _Pictures()
        self._bundle = bundle
        self._output = _OutputReader(pieces)

    async def prepare(self, take_encoder: TakeEncoder, at_once: int) -> None:
        table = await self._output.whole(0, self._bundle.table_bytes)
        if len(table) > _FEW_TABLE_BYTES:
            await asyncio.to_thread(self._read_table, table)
        else:
            self._read_table(table)
        unencoded = (it for it in self._laid_out if not is_streamed(it[1]))
        reading = asyncio.Lock()

        async def encode_the_rest() -> None:
            for name, output, offset in unencoded:
                with ExitStack() as held:
                    async with reading:
                        held.enter_context(await take_encoder(output.size))
                        pixels = await self._output.whole(offset, output.size)
                    with disk_errors():
                        await run_holding(held, self.pictures.add, name, pixels.data, output)

        if self._bundle.picture_bytes:
            await side_by_side(encode_the_rest, min(at_once, len(self._laid_out)))
        self.size += self.pictures.size

    async def chunks(self) -> AsyncIterator[Chunk]:
        offsets = {name: offset for name, _, offset in self._laid_out}
        yield self._report
        for name, output in self._outputs.items():
            yield self._heads[name]
            chunks: AsyncIterator[Chunk]
            if is_streamed(output):
                chunks = self._output.chunks(offsets[name], output.size)
            else:
                chunks = self.pictures.chunks(name)
            async for chunk in chunks:
                yield chunk
        yield self.form.end()

    def _read_table(self, table: NDArray[np.uint8]) -> None:
        contents = TableOfContents.model_validate_json(table.tobytes())
        self._outputs, self._laid_out = contents.outputs, list(contents.laid_out(len(table)))
        self._report = self.form.report(contents.report)
        self._heads = {
            name: self.form.head(name, it.container) + file_header(it)
            for name, it in self._outputs.items()
        }
        self.size = sum(map(len, [self._report, *self._heads.values(), self.form.end()]))
        self.size += sum(it.size for it in self._outputs.values() if is_streamed(it))


class _OutputReader:
    """Gives spans of a batch's output, each after the one before."""

    def __init__(self, pieces: AsyncIterator[bytes]) -> None:
        self._pieces = pieces
        self._piece, self._start = memoryview(b""), 0

    async def chunks(self, offset: int, size: int) -> AsyncIterator[memoryview]:
        end = offset + size
        while offset < end:
            while offset >= (next_start := self._start + len(self._piece)):
                self._piece, self._start = memoryview(await anext(self._pieces)), next_start
            yield (chunk := self._piece[offset - self._start : end - self._start])
            offset += len(chunk)

    async def whole(self, offset: int, size: int) -> NDArray[np.uint8]:
        whole, filled = np.empty(size, np.uint8), 0
        async for chunk in self.chunks(offset, size):
            whole.data[filled : filled + len(chunk)] = chunk
            filled += len(chunk)
        return whole


class _Pictures:
    """All in one file, so that their number costs neither memory nor descriptors."""

    def __init__(self) -> None:
        self.size = 0
        self.codec_ms = 0.0
        self._file = SpooledTemporaryFile(_MOST_IN_MEMORY)  # noqa: SIM115
        # An answer may be dropped unread, while a thread is still adding to it.
        weakref.finalize(self, self._file.close)
        self._spans: dict[str, range] = {}
        self._guard = threading.Lock()

    def add(self, name: str, pixels: memoryview, output: Output) -> None:
        started = time.perf_counter()
        with encode(pixels, output) as file, self._guard:
            file.seek(0)
            shutil.copyfileobj(file, self._file, CHUNK_BYTES)
            self._file.flush()
            self._spans[name] = range(self.size, self._file.tell())
            self.size = self._file.tell()
            self.codec_ms += (time.perf_counter() - started) * 1000

    async def chunks(self, name: str) -> AsyncIterator[bytes]:
        span = self._spans[name]
        self._file.seek(span.start)
        for offset in span[::CHUNK_BYTES]:
            yield self._file.read(min(CHUNK_BYTES, span.stop - offset))
