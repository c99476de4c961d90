"""A batch's result on its way to the client."""

import os
import time
from collections.abc import AsyncIterator
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from blitd.files.writers import encode
from blitd.model.batches.batch import Outcome
from blitd.model.files.bundle import Bundle
from blitd.model.files.output import Output
from blitd.pool.transport import Chunk
from blitd.runtime.threads import run_holding
from blitd.store.pixels import disk_errors


@dataclass(frozen=True)
class Download:
    output: Output | Bundle
    media_type: str
    size: int
    chunks: AsyncIterator[Chunk]
    outcome: Outcome
    codec_ms: float

    async def array(self) -> NDArray[Any]:
        assert isinstance(self.output, Output)
        data = b"".join([chunk async for chunk in self.chunks])
        return np.ndarray(self.output.shape, self.output.dtype, data, self.size - self.output.size)


CHUNK_BYTES = 1 << 20


class Encoded(NamedTuple):
    size: int
    chunks: AsyncIterator[bytes]
    codec_ms: float


async def encode_in_thread(pixels: memoryview, output: Output, held: ExitStack) -> Encoded:
    started = time.perf_counter()
    with disk_errors():
        file = await run_holding(held, encode, pixels, output)
    milliseconds = (time.perf_counter() - started) * 1000
    return Encoded(file.seek(0, os.SEEK_END), _chunks(file), milliseconds)


async def _chunks(file: BinaryIO) -> AsyncIterator[bytes]:
    with file:
        file.seek(0)
        while chunk := file.read(CHUNK_BYTES):
            yield chunk
