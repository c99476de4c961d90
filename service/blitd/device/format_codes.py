"""Formats and swizzles as the bit fields that kernels/formats.cl takes apart."""

from functools import cache

from blitd.model.formats import Format, Number

_PACKINGS = {"unorm555": 1, "unorm565": 2, "unorm101010": 3}

CONSTANTS = {
    **{f"NUMBER_{number.name}": number.value for number in Number},
    **{f"PACKING_{name.removeprefix('unorm')}": code for name, code in _PACKINGS.items()},
}


@cache
def swizzle_code(wanted: str, held: str = "rgba") -> int:
    """For each wanted channel, its place among those held, or 4 for a 0 and 5 for a 1."""
    places = held.ljust(4) + "01"
    return sum(places.index(channel) << 3 * index for index, channel in enumerate(wanted))


@cache
def format_code(format: Format, number: Number | None = None) -> int:
    """`number` reads the components as another kind of number than they are."""
    stores = format.order.stores
    return (
        (number or format.type.number).value
        | format.type.size << 3
        | len(stores) << 6
        | _PACKINGS.get(format.type.name, 0) << 9
        | format.has_stencil << 11
        | swizzle_code(format.order.reads, stores) << 12
        | sum("rgba".index(channel) << 24 + 2 * index for index, channel in enumerate(stores))
    )
