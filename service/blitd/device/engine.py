"""One OpenCL device: its memory, and the running of operations on it."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyopencl as cl
from platformdirs import user_cache_path

from blitd.device.binary_cache import BinaryCache
from blitd.device.binding import Binder, BoundLaunch
from blitd.device.buffer_pool import BufferPool
from blitd.device.builder import Builder, Check
from blitd.device.discovery import describe, opencl_devices
from blitd.device.program import Kernel, Program, work_shape
from blitd.device.programs import Programs
from blitd.device.time_slices import TimeSlice, TimeSlicer
from blitd.device.transfer_queues import TransferQueue, TransferQueues
from blitd.kernels.blits.copy import COPY_SOURCE, Fill
from blitd.model.batches.launch import Launch, WorkShape
from blitd.model.batches.operation import Launchable
from blitd.model.errors import BlitError, Code
from blitd.model.images.regions import Region
from blitd.settings import Settings

Memory = cl.Buffer

# Zeroing is not scheduled, so it goes in pieces that others' kernels can come between.
_ZEROED_AT_ONCE = {"cpu": 16 << 20, "gpu": 2 << 30, "accelerator": 16 << 20}
_OURSELVES = ""
"""The tenant of builds that no request asked for."""
_PROBE = Region("", 0, 16)
_COMPLETE = cl.command_execution_status.COMPLETE
_OUT_OF_MEMORY = (cl.status_code.MEM_OBJECT_ALLOCATION_FAILURE, cl.status_code.OUT_OF_HOST_MEMORY)
_OUT_OF_MEMORY_OR_FAULT = (
    cl.status_code.OUT_OF_RESOURCES,
    cl.status_code.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
)
"""Drivers give these when they cannot allocate, but also once a kernel has ruined the context."""


class DeviceFault(Exception):
    """The driver failed, and its context can no longer be trusted."""


class Built(NamedTuple):
    """Launches whose programs are loaded."""

    launches: list[tuple[Launch, int]]
    """Each with its work."""
    seconds: float
    """Spent on programs that were not."""


class Engine:
    def __init__(self, index: int, settings: Settings) -> None:
        device = opencl_devices()[index]
        self.hardware = describe(index, device)
        self._limits = settings
        self._context = cl.Context([device])
        profiled = cl.command_queue_properties.PROFILING_ENABLE
        self._queue = cl.CommandQueue(self._context, properties=profiled)
        self._slicer = TimeSlicer(self._queue)
        self._pool = BufferPool()
        self._zeroings: dict[Memory, cl.Event] = {}
        """Those that kernels come after anyway, but that a transfer must wait for."""
        folder = settings.program_cache_dir or user_cache_path("blitd") / "programs"
        cache = BinaryCache(folder, settings.program_cache_bytes)
        self.builder = Builder(index, cache)
        shape = work_shape(device, settings.work_shape)
        self._programs = Programs(
            self._context, shape, self.builder, cache, settings.loaded_programs
        )
        # Zeroing, transfers and undoing copy and fill under locks, so those programs stay.
        for kernel in ("copy_rows", "fill_rows"):
            self._programs.hold(Program(COPY_SOURCE, kernel), _OURSELVES, _never_stop)
        # A limit that is meant for requests must not keep the worker from starting.
        self.builder.seconds = settings.max_build_seconds
        self._binder = Binder(self._context, self._programs)
        self._transfer_queues = TransferQueues(self._context, self._binder, shape)
        self._calls: dict[int, float] = {}
        self._probe = cl.Buffer(self._context, cl.mem_flags.READ_WRITE, _PROBE.size)
        # Its first use is what allocates it, which could fail just when it is needed.
        self._check_context()

    def longest_wait(self) -> float:
        """For how many seconds the oldest unfinished call has been inside the driver."""
        now = time.monotonic()
        return now - min(self._calls.copy().values(), default=now)

    def share(self, pool_bytes: int) -> None:
        """From now on there are requests."""
        self._pool.most_bytes = pool_bytes

    @contextmanager
    def built(self, operations: Sequence[Launchable], tenant: str, check: Check) -> Iterator[Built]:
        """Wait for the operations' programs, and keep them loaded. The watchdog ignores this."""
        programs, seconds = self._programs, 0.0
        launches = [(it.launch(programs.shape), it.work) for it in operations]
        needed = dict.fromkeys(Program(it.source, it.kernel) for it, _ in launches)
        self._limits.check("max_programs", len(needed), "the batch's programs")
        held: list[Kernel] = []
        try:
            for program in needed:
                if (kernel := programs.hold_loaded(program)) is None:
                    start = time.perf_counter()
                    kernel = programs.hold(program, tenant, check)
                    seconds += time.perf_counter() - start
                held.append(kernel)
            yield Built(launches, seconds)
        finally:
            programs.let_go(held)

    def borrow(self, size: int, filled: int = 0) -> Memory:
        """Memory for one request, to be given back. It is zeroed from `filled` on, and the caller
        must overwrite what lies before."""
        if (rounded := self._pool.size_for(size)) is None:
            return self.allocate(size)
        if (memory := self._pool.take(rounded)) is None:
            return self.allocate(rounded)
        if rest := _padded(size) - filled:
            with self._in_driver():
                zeroing = self._zeroing(memory, Region("", filled, rest))
                self._zeroings[memory] = zeroing.enqueue(self._queue)
        return memory

    def give_back(self, size: int, memory: Memory) -> None:
        zeroing = self._zeroings.pop(memory, None)
        # One that is still in the queue would wipe out what the next borrower uploads.
        is_idle = zeroing is None or zeroing.command_execution_status == _COMPLETE
        if is_idle and (rounded := self._pool.size_for(size)):
            self._pool.keep(rounded, memory)
        else:
            memory.release()

    def check_allocation(self, size: int) -> None:
        if size > (largest := self.hardware.largest_allocation):
            detail = (
                f"this request needs {size} bytes in one piece; "
                f"the device's largest_allocation is {largest}"
            )
            raise BlitError(Code.OUT_OF_MEMORY, detail)

    def allocate(self, size: int) -> Memory:
        """Zeroed memory. Writing it also makes a driver that allocates lazily do so now."""
        self.check_allocation(size)
        padded = _padded(size)
        with self._in_driver(allocates=True):
            memory = cl.Buffer(self._context, cl.mem_flags.READ_WRITE, padded)
        try:
            for piece in Region("", 0, padded).pieces(_ZEROED_AT_ONCE[self.hardware.type]):
                with self._in_driver(allocates=True):
                    self._zero_now(memory, piece)
        except BlitError:
            # The error's traceback would keep it until the next collection.
            memory.release()
            raise
        return memory

    def read(self, memory: Memory, region: Region, into: memoryview) -> None:
        """Fetch a region of at most `PIECE_BYTES`, without its padding."""
        with self._in_driver(), self._transfer_queue_for(memory) as transfer:
            transfer.read(memory, region, into)

    def write(self, memory: Memory, region: Region, data: memoryview) -> None:
        # Unlike a memoryview, NumPy lets other threads run while it copies.
        self.write_from(memory, region, lambda into: np.copyto(np.asarray(into), np.asarray(data)))

    def write_from(
        self, memory: Memory, region: Region, supply: Callable[[memoryview], None]
    ) -> None:
        """`supply` puts the region's bytes straight into pinned memory."""
        with self._in_driver(), self._transfer_queue_for(memory) as transfer:
            transfer.write(memory, region, supply)

    def prepare(
        self, launches: Iterable[tuple[Launch, int]], named: Mapping[str, Memory]
    ) -> list[BoundLaunch]:
        """Do all that is left and needs no time on the device: tables and arguments."""
        with self._in_driver(allocates=True):
            return [self._binder.bind_launch(launch, work, named) for launch, work in launches]

    def time_slices(self, launches: Sequence[BoundLaunch]) -> Iterator[TimeSlice]:
        """Each step runs a few milliseconds more of the launches."""
        time_slices = self._slicer.run(launches)
        while True:
            with self._in_driver():
                time_slice = next(time_slices, None)
            if time_slice is None:
                return
            yield time_slice

    def run(self, operations: Sequence[Launchable], named: Mapping[str, Memory]) -> None:
        """All at once, past the scheduler."""
        with self.built(operations, _OURSELVES, _never_stop) as built:
            for _ in self.time_slices(self.prepare(built.launches, named)):
                pass

    def _zeroing(self, memory: Memory, region: Region) -> BoundLaunch:
        return self._binder.bind_launch(*_zero_fill(region, self._programs.shape), {"": memory})

    def _zero_now(self, memory: Memory, region: Region) -> None:
        with self._transfer_queues.take() as transfer:
            self._zeroing(memory, region).enqueue(transfer.queue).wait()

    def _check_context(self) -> None:
        """After a fault, even this fails."""
        try:
            self._zero_now(self._probe, _PROBE)
        except cl.Error as error:
            raise DeviceFault(str(error)) from error

    def _transfer_queue_for(self, memory: Memory) -> AbstractContextManager[TransferQueue]:
        if zeroing := self._zeroings.get(memory):
            zeroing.wait()
            self._zeroings.pop(memory, None)
        return self._transfer_queues.take()

    @contextmanager
    def _in_driver(self, *, allocates: bool = False) -> Iterator[None]:
        self._calls[threading.get_ident()] = time.monotonic()
        try:
            yield
        except cl.Error as error:
            if allocates and error.code in _OUT_OF_MEMORY_OR_FAULT:
                self._check_context()
            elif error.code not in _OUT_OF_MEMORY:
                raise DeviceFault(str(error)) from error
            raise BlitError(Code.OUT_OF_MEMORY, "the device has no memory left") from error
        finally:
            del self._calls[threading.get_ident()]


@lru_cache(maxsize=64)
def _zero_fill(region: Region, shape: WorkShape) -> tuple[Launch, int]:
    fill = Fill(region, b"\0", b"\xff")
    return fill.launch(shape), fill.work


def _never_stop() -> None:
    pass


def _padded(size: int) -> int:
    """Kernels read whole 16-byte chunks."""
    return -(-size // 16) * 16
