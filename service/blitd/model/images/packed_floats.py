"""One texel of the packed floats, by Vulkan's rules. small_floats.cl does the same on a device."""

import math
from collections.abc import Sequence

from blitd.model.images.formats import Format

_EXPONENT_BITS = 5
_BIAS = 15


def packed_floats(format: Format, rgb: Sequence[float]) -> int:
    if format.type.shares_exponent:
        return _with_shared_exponent(rgb)
    fields = map(format.bit_field, range(3))
    return sum(
        _unsigned_float(value, width - _EXPONENT_BITS) << shift
        for value, (shift, width) in zip(rgb, fields, strict=True)
    )


def _unsigned_float(value: float, mantissa_bits: int) -> int:
    infinity = (1 << _EXPONENT_BITS) - 1 << mantissa_bits
    if math.isnan(value):
        return infinity | 1 << mantissa_bits - 1
    if value == math.inf:
        return infinity
    exponent = math.frexp(max(value, 2.0 ** (1 - _BIAS)))[1] - 1
    # The leading 1 of the mantissa adds itself to the exponent.
    mantissa = round(math.ldexp(max(value, 0), mantissa_bits - exponent))
    return min((exponent + _BIAS - 1 << mantissa_bits) + mantissa, infinity - 1)


def _with_shared_exponent(rgb: Sequence[float]) -> int:
    values = [min(value, 511 * 2**7) if value > 0 else 0 for value in rgb]

    def mantissa(value: float, exponent: int) -> int:
        return math.floor(math.ldexp(value, _BIAS + 10 - exponent)) + 1 >> 1

    exponent = next(it for it in range(32) if mantissa(max(values), it) < 512)
    return exponent << 27 | sum(mantissa(it, exponent) << 9 * i for i, it in enumerate(values))
