"""The `fill` command."""

from blitd.kernels.blits.conversion import Color
from blitd.kernels.blits.copy import Fill
from blitd.model.blits.requests import FillCommand
from blitd.model.images.formats import Format
from blitd.plan.batches.builder import Plan
from blitd.plan.batches.scope import Scope
from blitd.plan.blits.colors import color_as_stored, stored_bits, stored_value


def plan_fill(plan: Plan, scope: Scope, command: FillCommand) -> None:
    image, texels = scope.select(command.dst, "dst")
    color = color_as_stored(command.color, image, "color")
    pattern, mask = _texel(texels.format, color, command.channels)
    plan.add(Fill(texels.region, pattern, mask))


def _texel(format: Format, color: Color, channels: str) -> tuple[bytes, bytes]:
    """One texel's bytes, and the bits of them to write. A stencil counts as green."""
    stores = "rg" if format.has_stencil else format.order.stores
    pattern, mask = 0, (1 << 8 * format.element_size) - 1
    for component, channel in enumerate(stores):
        value = color["rgba".index(channel)]
        if not (format.has_stencil and channel == "g"):
            value = stored_value(format, component, value)
        shift, width = format.bit_field(component)
        pattern |= stored_bits(format, component, value) << shift
        if channel not in channels:
            mask &= ~((1 << width) - 1 << shift)
    size = format.element_size
    return pattern.to_bytes(size, "little"), mask.to_bytes(size, "little")
