"""Launches kernels/shade.cl."""

import struct

import numpy as np

from blitd.device.launch import conversion
from blitd.device.launch.base import Launch, Resources, floats, uint4, view
from blitd.device.programs import Source
from blitd.model.operations import Shade, Step, Tone

SOURCE = Source((*conversion.FILES, "shade.cl"))

# One deep channel, with nothing to see through, has builds of its own.
_HOT_VALUES, _HOT_PICTURES = ("r_uint16", "r_float32"), ("r_unorm8", "rgb_unorm8")
_MISSING = Step.FIND_MISSING | Step.CLEAR_MISSING


def launch_shade(resources: Resources, op: Shade) -> Launch:
    measured = resources.buffers[op.window] if isinstance(op.window, str) else None
    ends = () if isinstance(op.window, str) else op.window
    is_grey, is_bitonal = op.tone is not Tone.COLOR, op.tone is Tone.BITONAL
    parameters = (
        conversion.packed_conversion(op.conversion),
        view(op.src),
        view(op.dst),
        floats(*op.units),
        floats(*(part for end in ends for part in _two_floats(end))),
        uint4(*op.dst.extent),
        struct.pack("3If", len(op.palette) // 3, is_grey, is_bitonal, op.gain),
    )
    arguments = (
        resources.buffers[op.src.memory],
        resources.buffers[op.dst.memory],
        measured,
        resources.tables.constant(op.palette) if op.palette else None,
        resources.tables.srgb,
        b"".join(parameters),
    )
    grid = resources.programs.shape.over_texels(*op.dst.extent)
    return Launch(resources.programs.kernel(_source(op), "shade"), grid, arguments)


def _source(op: Shade) -> Source:
    values, picture, steps = op.conversion[:3]
    if values.name in _HOT_VALUES and picture.name in _HOT_PICTURES and not steps & ~_MISSING:
        return Source(SOURCE.files, conversion.hot_constants(values, picture, steps))
    return SOURCE


def _two_floats(value: float) -> tuple[float, float]:
    nearest = float(np.float32(value))
    return nearest, value - nearest
