"""The stored components of an image, one at a time."""

from dataclasses import replace

from blitd.model.choices import Alpha, Transfer
from blitd.model.errors import invalid
from blitd.model.images.formats import FORMATS, Format, Number, format_of
from blitd.plan.images.selection import Selection

_CODES = {Number.UNORM: Number.UINT, Number.SNORM: Number.SINT}


def channel_names(format: Format) -> list[str]:
    """In memory order."""
    return [*format.order.stores, *["stencil"] * format.has_stencil]


def rgba_components(format: Format) -> dict[str, int]:
    """The place in memory of each stored channel, in the order r, g, b, a."""
    stores = format.order.stores
    return {name: stores.index(name) for name in "rgba" if name in stores}


def shown_components(format: Format, channel: str | int | None) -> tuple[int, ...]:
    """The one that `channel` names, or else those that hold the colour."""
    names = channel_names(format)
    if channel is None:
        stores = format.order.stores
        return tuple(index for index, name in enumerate(stores) if name != "a") or (0,)
    if channel in names:
        return (names.index(str(channel)),)
    if isinstance(channel, int) and channel < len(names):
        return (channel,)
    detail = f"{format} has no channel {channel}; it has {', '.join(names)}, counted from 0"
    raise invalid("channel", detail)


def white(format: Format, component: int = 0) -> float:
    """The stored value that is full brightness when no window says otherwise."""
    is_stencil = format.has_stencil and component
    return 1 if format.is_float and not is_stencil else format.code_range(component)[1]


def as_codes(format: Format) -> Format:
    """The same bits, read in stored units."""
    return format.read_as(_CODES.get(format.type.number, format.type.number))


def without_alpha(source: Selection) -> Selection:
    """The same texels, whose alpha reads as 1."""
    image, texels = source
    order = image.format.plain.order
    format = format_of(replace(order, reads=order.reads[:3] + "1"), image.format.type)
    opaque = replace(image, format=format, alpha=Alpha.DATA)
    return Selection(opaque, texels._replace(format=format))


def component_alone(source: Selection, component: int) -> Selection:
    """A component as the red of an image of its own."""
    image, texels = source
    name, type = channel_names(image.format)[component], image.format.type
    format, offset = FORMATS["r_uint8"], texels.offset
    if type.packed_bits:
        format = format_of(replace(image.format.order, reads=name * 3 + "1"), type)
    else:
        format = format if name == "stencil" else format_of(format.order, type)
        offset += image.format.bit_field(component)[0] // 8
    transfer = image.transfer if name in ("r", "g", "b") else Transfer.DATA
    alone = replace(image, format=format, transfer=transfer, alpha=Alpha.DATA)
    return Selection(alone, texels._replace(format=format, offset=offset))
