"""Moves bytes between host and device through reused pinned memory, beside running kernels."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from queue import LifoQueue

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

from blitd.device.binding import Binder
from blitd.kernels.blits.copy import Copy
from blitd.model.batches.launch import WorkShape
from blitd.model.images.regions import PIECE_BYTES, Region

_QUEUES = 8


class TransferQueue:
    """A queue, its pinned memory, and a device buffer in which to gather scattered rows."""

    def __init__(self, context: cl.Context, binder: Binder, shape: WorkShape) -> None:
        self.queue = cl.CommandQueue(context)
        self._binder = binder
        self._shape = shape
        self._gathered = cl.Buffer(context, cl.mem_flags.READ_WRITE, PIECE_BYTES)
        pinned = cl.Buffer(context, cl.mem_flags.ALLOC_HOST_PTR, PIECE_BYTES)
        access = cl.map_flags.READ | cl.map_flags.WRITE
        byte = np.dtype(np.uint8)
        mapped = cl.enqueue_map_buffer(self.queue, pinned, access, 0, (PIECE_BYTES,), byte)  # type: ignore[arg-type]
        self._host: NDArray[np.uint8] = mapped[0]

    def read(self, buffer: cl.Buffer, region: Region, into: memoryview) -> None:
        offset, host = region.offset, self._host[: region.size]
        if not region.is_contiguous:
            self._copy(Copy(region, region.packed("gathered")), buffer)
            buffer, offset = self._gathered, 0
        wanted = np.frombuffer(into, np.uint8, region.size)
        if self._shape.on_cpu:
            # No bus lies between, so pinned memory would only add a copy.
            cl.enqueue_copy(self.queue, wanted, buffer, src_offset=offset)
        else:
            cl.enqueue_copy(self.queue, host, buffer, src_offset=offset)
            np.copyto(wanted, host)

    def write(
        self, buffer: cl.Buffer, region: Region, supply: Callable[[memoryview], None]
    ) -> None:
        host = self._host[: region.size]
        if region.is_contiguous and self._shape.on_cpu:
            access, place = cl.map_flags.WRITE_INVALIDATE_REGION, (region.offset, host.shape)
            mapped, _ = cl.enqueue_map_buffer(self.queue, buffer, access, *place, host.dtype)
            with mapped.base:
                supply(mapped.data)
        elif region.is_contiguous:
            supply(host.data)
            cl.enqueue_copy(self.queue, buffer, host, dst_offset=region.offset)
        else:
            supply(host.data)
            cl.enqueue_copy(self.queue, self._gathered, host)
            self._copy(Copy(region.packed("gathered"), region), buffer)
        # A blocking write may return as soon as the host's bytes have been taken.
        self.queue.finish()

    def _copy(self, copy: Copy, buffer: cl.Buffer) -> None:
        buffers = {copy.src.memory: buffer, copy.dst.memory: buffer, "gathered": self._gathered}
        self._binder.bind(copy, buffers).enqueue(self.queue)


class TransferQueues:
    def __init__(self, context: cl.Context, binder: Binder, shape: WorkShape) -> None:
        self._idle: LifoQueue[TransferQueue] = LifoQueue()
        for _ in range(_QUEUES):
            self._idle.put(TransferQueue(context, binder, shape))

    @contextmanager
    def take(self) -> Iterator[TransferQueue]:
        transfer = self._idle.get()
        try:
            yield transfer
        finally:
            self._idle.put(transfer)
