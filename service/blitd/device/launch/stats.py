"""Launches kernels/stats.cl."""

import struct
from math import prod

from blitd.device.launch.base import Launch, Resources, uint, uint4, view
from blitd.device.programs import Argument, Source
from blitd.model.measures import DIGIT_BITS, FIXED_POINT, MAX_BINS, ChooseDigit, Component, Measure

# Several times the bins, so that adding a group's bins to the tally is a small part of its work.
_CHUNK = 32768
_CONSTANTS = {
    "CHUNK": _CHUNK,
    "MAX_BINS": MAX_BINS,
    "DIGIT_BITS": DIGIT_BITS,
    "FIXED_POINT": FIXED_POINT,
}
SOURCE = Source(("formats.cl", "stats.cl"), tuple(_CONSTANTS.items()))


def launch_measure(resources: Resources, op: Measure) -> Launch:
    texels = op.component.texels
    parameters = (
        _packed(op.component),
        view(texels),
        uint4(*texels.extent),
        uint4(op.bins, *op.digit, op.offset),
    )
    arguments = (
        resources.buffers[texels.memory],
        resources.buffers[op.tally],
        resources.buffers[op.search] if op.search else None,
        b"".join(parameters),
    )
    grid = -(-prod(texels.extent) // _CHUNK) * resources.programs.shape.group, 1, 1
    kernel = resources.programs.kernel(SOURCE, f"measure_{op.stage.name.lower()}")
    return Launch(kernel, grid, arguments)


def launch_choose_digit(resources: Resources, op: ChooseDigit) -> Launch:
    arguments: tuple[Argument, ...] = (
        *(resources.buffers[name] for name in (op.tally, op.search, op.window)),
        _packed(op.component),
        *map(uint, op.digit),
        struct.pack("f", op.white),
    )
    grid = resources.programs.shape.group, 1, 1
    return Launch(resources.programs.kernel(SOURCE, "choose_digit"), grid, arguments)


def _packed(component: Component) -> bytes:
    _, number, size, shift, bits, nodata = component
    return struct.pack("6I8x", number.value, size, shift, bits, nodata is not None, nodata or 0)
