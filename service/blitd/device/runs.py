"""Merges runs of small copies, which take less time to make than to launch."""

import struct
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from blitd.device.launch.base import Launch, Resources, uint
from blitd.device.launch.launchers import LAUNCHERS
from blitd.device.programs import Source
from blitd.model.operations import Copy, Operation
from blitd.model.work import work_of

_SOURCE = Source(("runs.cl",))
_SMALL_COPY = struct.Struct("6Q3I4x")
_SMALL_BYTES = 4096
_SHORTEST, _LONGEST = 8, 256


def launches_of(resources: Resources, operations: Sequence[Operation]) -> Iterator[Launch]:
    for memories, group in groupby(operations, _run_of):
        run = list(group)
        if memories is None or len(run) < _SHORTEST:
            for it in run:
                yield LAUNCHERS[type(it)](resources, it)._replace(work=work_of(it))
        else:
            for start in range(0, len(run), _LONGEST):
                yield _launch_run(resources, memories, run[start : start + _LONGEST])


def _run_of(operation: Operation) -> tuple[str, str] | None:
    if type(operation) is Copy and operation.dst.size <= _SMALL_BYTES:
        return operation.src.memory, operation.dst.memory
    return None


def _launch_run(resources: Resources, memories: tuple[str, str], copies: list[Any]) -> Launch:
    table = b"".join(
        _SMALL_COPY.pack(
            src.offset,
            src.row_pitch,
            src.slice_pitch,
            dst.offset,
            dst.row_pitch,
            dst.slice_pitch,
            dst.row_bytes,
            dst.rows,
            dst.slices,
        )
        for src, dst in copies
    )
    kernel = resources.programs.kernel(_SOURCE, "copy_run")
    src, dst = (resources.buffers[memory] for memory in memories)
    arguments = src, dst, resources.tables.constant(table), uint(len(copies))
    return Launch(kernel, (kernel.group, 1, 1), arguments, len(copies))
