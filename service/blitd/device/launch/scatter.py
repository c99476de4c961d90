"""Launches kernels/scatter.cl."""

from blitd.device.format_codes import format_code
from blitd.device.launch.base import Launch, Resources, uint
from blitd.device.programs import Source
from blitd.model.operations import Scatter

SOURCE = Source(("formats.cl", "scatter.cl"))


def launch_scatter(resources: Resources, op: Scatter) -> Launch:
    memory, offsets, values = (resources.buffers[it] for it in (op.memory, op.offsets, op.values))
    arguments = (memory, offsets, values, uint(op.length), uint(format_code(op.format)))
    kernel = resources.programs.kernel(SOURCE, "write_texels" if op.writes else "read_texels")
    return Launch(kernel, resources.programs.shape.along_rows(op.length, 1, 1), arguments)
