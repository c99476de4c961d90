"""Launches kernels/warp.cl."""

from blitd.device.format_codes import format_code
from blitd.device.launch import texture
from blitd.device.launch.base import Launch, Resources, floats, uint4, view
from blitd.device.launch.conversion import packed_conversion
from blitd.model.operations import Warp


def launch_warp(resources: Resources, op: Warp) -> Launch:
    map = op.map or op.dst
    parameters = (
        packed_conversion(op.conversion),
        *(floats(*column) for column in zip(*op.rows, strict=True)),
        view(op.dst),
        view(map),
        uint4(*op.dst.extent),
        uint4(format_code(map.format), 0, 0),
    )
    arguments = (
        *texture.texture_arguments(resources, op.unit),
        resources.buffers[op.map.memory] if op.map else None,
        resources.buffers[op.dst.memory],
        b"".join(parameters),
    )
    source = texture.source("warp.cl", op.unit.blocks is not None)
    grid = resources.programs.shape.over_texels(*op.dst.extent)
    return Launch(resources.programs.kernel(source, "warp"), grid, arguments)
