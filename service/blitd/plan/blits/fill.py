"""The `fill` command."""

import numpy as np

from blitd.kernels.blits.conversion import Color, Conversion, Step
from blitd.kernels.blits.copy import Fill
from blitd.kernels.blits.resample import Resample
from blitd.model.blits.requests import FillCommand
from blitd.model.choices import Filter
from blitd.model.images.formats import FORMATS, Format
from blitd.model.images.packed_floats import packed_floats
from blitd.model.images.regions import Texels
from blitd.plan.batches.builder import Plan
from blitd.plan.batches.scope import Scope
from blitd.plan.blits.colors import color_as_stored, stored_bits, stored_value
from blitd.plan.blits.passes import resample, scaling_axes


def plan_fill(plan: Plan, scope: Scope, command: FillCommand) -> None:
    image, texels = scope.select(command.dst, "dst")
    color = color_as_stored(command.color, image, "color")
    format, channels = texels.format, command.channels
    if format.type.shares_exponent and not {*"rgb"} <= {*channels}:
        _fill_by_value(plan, texels, color, channels)
    else:
        plan.add(Fill(texels.region, *_texel(format, color, channels)))


def _fill_by_value(plan: Plan, texels: Texels, color: Color, channels: str) -> None:
    """No mask can keep a channel whose exponent changes."""
    with np.errstate(over="ignore"):
        memory = plan.constant(np.array(color, "<f4"))
    everywhere = Texels(memory, 0, FORMATS["rgb_float32"], texels.extent, (0, 0, 0))
    conversion = Conversion(everywhere.format, texels.format, Step.KEEP_CHANNELS, channels=channels)
    axes = scaling_axes(everywhere, texels, Filter.NEAREST)
    resample(plan, Resample(everywhere, texels, axes, conversion))


def _texel(format: Format, color: Color, channels: str) -> tuple[bytes, bytes]:
    """One texel's bytes, and the bits of them to write."""
    size = format.element_size
    mask = (1 << 8 * size) - 1
    for component, channel in enumerate(_channels(format)):
        if channel not in channels:
            shift, width = format.bit_field(component)
            mask &= ~((1 << width) - 1 << shift)
    return _pattern(format, color).to_bytes(size, "little"), mask.to_bytes(size, "little")


def _pattern(format: Format, color: Color) -> int:
    if format.type.is_packed_float:
        return packed_floats(format, color[:3])
    pattern = 0
    for component, channel in enumerate(_channels(format)):
        value = color["rgba".index(channel)]
        if not (format.has_stencil and channel == "g"):
            value = stored_value(format, component, value)
        pattern |= stored_bits(format, component, value) << format.bit_field(component)[0]
    return pattern


def _channels(format: Format) -> str:
    """A stencil counts as green."""
    return "rg" if format.has_stencil else format.order.stores
