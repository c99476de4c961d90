"""Launches kernels/sample.cl."""

import struct

from blitd.device.launch import texture
from blitd.device.launch.base import Launch, Resources, uint4
from blitd.model.choices import SampleMode
from blitd.model.operations import Sample


def launch_sample(resources: Resources, op: Sample) -> Launch:
    def shared(option: int | bytes | None, size: int) -> bytes:
        return (option if isinstance(option, bytes) else b"").ljust(size, b"\0")

    columns = [option if isinstance(option, int) else -1 for option in (op.lod, op.ddx, op.ddy)]
    points = (
        shared(op.ddx, 16),
        shared(op.ddy, 16),
        uint4(op.length, op.words, list(SampleMode).index(op.mode), op.component),
        struct.pack("3i", *columns),
        shared(op.lod, 4),
        uint4(op.ddx is not None or op.ddy is not None, 0, 0),
    )
    arguments = (
        *texture.texture_arguments(resources, op.unit),
        resources.buffers[op.points],
        resources.buffers[op.values],
        b"".join(points),
    )
    source = texture.source("sample.cl", op.unit.blocks is not None)
    grid = resources.programs.shape.along_rows(op.length, 1, 1)
    return Launch(resources.programs.kernel(source, "sample_points"), grid, arguments)
