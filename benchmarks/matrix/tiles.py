"""The tiles that each side repeats into its sources, so that no whole picture is transferred."""

from functools import lru_cache

import numpy as np

TILE = 512


@lru_cache(8)
def tile(format, pattern):
    """`noise`, or opaque `waves` that repeat seamlessly and rise by under half a code a texel."""
    dtype = component_type(format)
    shape = TILE, TILE, format.element_size // dtype.itemsize
    if pattern == "noise":
        shares = np.random.default_rng(1).random(shape)
    else:
        y, x, channel = np.ogrid[: shape[0], : shape[1], : shape[2]]
        turn = 2 * np.pi / TILE
        shares = 0.5 + 0.15 * (np.sin(y * turn + 2 * channel) + np.sin(x * turn + channel))
        if format.has_alpha:
            shares[..., format.order.stores.index("a")] = 1
    least, greatest = value_range(dtype)
    values = least + shares * (greatest - least)
    if format.type.is_packed_float:
        # Without the top bit of each exponent, none is NaN or infinite.
        return values.astype(dtype) & np.array([0xFF, 0xFB, 0xDF, 0x7F], dtype)
    return (values if format.is_float else np.rint(values)).astype(dtype)


def component_type(format):
    """Plain bytes, where NumPy has no such type."""
    return np.dtype("u1" if format.type.packed_bits or format.type.size == 3 else format.type.dtype)


def value_range(dtype):
    return (0, 1) if dtype.kind == "f" else (np.iinfo(dtype).min, np.iinfo(dtype).max)


def as_texels(data, format, extent):
    return np.frombuffer(data, component_type(format)).reshape(*extent[::-1], -1)


def as_codes(texels):
    """Scaled so that the type's range spans 255, the unit of every tolerance."""
    least, greatest = value_range(texels.dtype)
    return texels.astype(float) * 255 / (greatest - least)
