"""Launches kernels/unpack.cl."""

from blitd.device.format_codes import format_code
from blitd.device.launch.base import Launch, Resources, long, uint, uint4, view
from blitd.device.programs import Source
from blitd.model.operations import Unpack

SOURCE = Source(("formats.cl", "unpack.cl"))


def launch_unpack(resources: Resources, op: Unpack) -> Launch:
    arguments = (
        resources.buffers[op.src.memory],
        resources.buffers[op.dst.memory],
        view(op.src),
        view(op.dst),
        uint4(*op.src.extent),
        long(op.component_stride),
        uint(format_code(op.src.format)),
        uint(op.dst.format.element_size),
    )
    grid = resources.programs.shape.over_texels(*op.src.extent)
    return Launch(resources.programs.kernel(SOURCE, "unpack"), grid, arguments)
