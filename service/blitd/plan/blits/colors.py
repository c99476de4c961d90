"""The single colours that a request names, from what was typed to stored bits."""

import math

import numpy as np

from blitd.kernels.blits.conversion import Color
from blitd.model.choices import Alpha, Transfer
from blitd.model.errors import invalid
from blitd.model.images.formats import Format, Number
from blitd.model.images.image import Image


def as_color(values: list[float]) -> Color:
    red, green, blue, alpha = values
    return red, green, blue, alpha


def decode_srgb(value: float) -> float:
    return value / 12.92 if value <= 0.04045 else math.pow((value + 0.055) / 1.055, 2.4)


def encode_srgb(value: float) -> float:
    return 12.92 * value if value < 0.0031308 else 1.055 * math.pow(value, 1 / 2.4) - 0.055


def encoded(color: Color) -> Color:
    return as_color([*map(encode_srgb, color[:3]), color[3]])


def premultiplied(color: Color) -> Color:
    return as_color([*(value * color[3] for value in color[:3]), color[3]])


def parse_color(given: list[float] | str, image: Image, field: str) -> Color:
    """The colour with straight alpha: in linear light, unless the image is `data`."""
    if isinstance(given, str):
        codes = list(bytes.fromhex(given[1:].ljust(8, "f")))
        if image.format.is_integer:
            return as_color([float(code) for code in codes])
        values = [code / 255 for code in codes]
        if image.transfer is not Transfer.DATA:
            values[:3] = map(decode_srgb, values[:3])
        return as_color(values)
    needed = 3 if "b" in image.format.order.stores else 1 + ("g" in image.format.order.stores)
    if len(given) < needed:
        raise invalid(field, f"{image.format} needs {needed} or more numbers, not {len(given)}")
    return as_color([*given, *(0, 0, 0, 1)[len(given) :]])


def color_as_stored(given: list[float] | str, image: Image, field: str) -> Color:
    """The colour under the image's own curve and alpha mode."""
    color = parse_color(given, image, field)
    if isinstance(given, str) and image.alpha is Alpha.PREMULTIPLIED:
        color = color if image.format.is_integer else premultiplied(color)
    return encoded(color) if image.transfer is Transfer.SRGB else color


def stored_bits(format: Format, component: int, value: float) -> int:
    """A component's bits for `value` in stored units, rounded to even and saturated."""
    is_stencil = format.has_stencil and component == 1
    if format.is_float and not is_stencil:
        with np.errstate(over="ignore"):
            return int.from_bytes(np.array(value).astype(format.type.dtype).tobytes(), "little")
    least, greatest = format.code_range(component)
    code = 0 if math.isnan(value) else round(min(max(value, least), greatest))
    return code % (1 << format.bit_field(component)[1])


def nodata_bits(format: Format, nodata: float | None, component: int = 0) -> int | None:
    """None where no texel of the format can have that value."""
    if nodata is None or not format.can_store(nodata, component):
        return None
    return stored_bits(format, component, nodata)


def stored_value(format: Format, component: int, value: float) -> float:
    """A channel's value in stored units."""
    if not format.is_normalized:
        return value
    if format.type.number is Number.SNORM:
        value = max(value, -1)
    return value * format.code_range(component)[1]
