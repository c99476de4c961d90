"""Makes a file of a batch's output, for the kinds that are compressed as a whole."""

import os
import time
from collections.abc import AsyncIterator
from typing import BinaryIO, NamedTuple

from blitd.files.encode import encode
from blitd.model.output import Output
from blitd.runtime.threads import TenantThreads
from blitd.store.pixels import disk_errors

_CHUNK_BYTES = 1 << 20


class Encoded(NamedTuple):
    size: int
    chunks: AsyncIterator[bytes]
    codec_ms: float


async def encoded(
    pixels: memoryview, output: Output, threads: TenantThreads, tenant: str
) -> Encoded:
    started = time.perf_counter()
    with disk_errors():
        file = await threads.run(tenant, encode, pixels, output)
    milliseconds = (time.perf_counter() - started) * 1000
    return Encoded(file.seek(0, os.SEEK_END), _chunks(file), milliseconds)


async def _chunks(file: BinaryIO) -> AsyncIterator[bytes]:
    with file:
        file.seek(0)
        while chunk := file.read(_CHUNK_BYTES):
            yield chunk
