"""Where texels lie and what they hold, as formats.cl and srgb.cl take it."""

from functools import cache
from typing import Self

import numpy as np

from blitd.kernels.structs import Long, Struct
from blitd.model.batches.launch import Source, Table
from blitd.model.images.formats import TYPES, Format, Number
from blitd.model.images.regions import Texels

_PACKINGS = {
    bits: code
    for code, bits in enumerate((it.packed_bits for it in TYPES.values() if it.packed_bits), 1)
}


class TexelView(Struct):
    """Texel (x, y, z) lies at `offset` plus each coordinate times its signed step."""

    offset: Long
    step_x: Long
    step_y: Long
    step_z: Long

    @classmethod
    def of(cls, texels: Texels) -> Self:
        x, y, z = texels.strides
        return cls(offset=texels.offset, step_x=x, step_y=y, step_z=z)


FORMAT_SOURCE = Source().plus(
    "images/small_floats.cl",
    "images/formats.cl",
    structs=TexelView.declarations,
    SPECIALISED=0,
    HAS_SPECIALISED_BUILDS=0,
    ALIGNED=0,
    OVERSHOOTS=1,
    LOCAL_CURVE=0,
    **{f"NUMBER_{number.name}": number.value for number in Number},
    **{f"PACKING_{''.join(map(str, bits))}": code for bits, code in _PACKINGS.items()},
)

_CODES = np.arange(256) / 255
_LIGHT = np.where(_CODES <= 0.04045, _CODES / 12.92, ((_CODES + 0.055) / 1.055) ** 2.4)
SRGB_TABLE = Table(_LIGHT.astype(np.float32).tobytes())


@cache
def swizzle_code(wanted: str, held: str = "rgba") -> int:
    """For each wanted channel, its place among those held, or 4 for a 0 and 5 for a 1."""
    places = held.ljust(4) + "01"
    return sum(places.index(channel) << 3 * index for index, channel in enumerate(wanted))


@cache
def format_code(format: Format) -> int:
    stores = format.order.stores
    return (
        format.type.number.value
        | format.type.size << 3
        | len(stores) - 1 << 6
        | _PACKINGS.get(format.type.packed_bits, 0) << 8
        | format.has_stencil << 11
        | swizzle_code(format.order.reads, stores) << 12
        | sum("rgba".index(channel) << 24 + 2 * index for index, channel in enumerate(stores))
    )
