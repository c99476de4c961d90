"""Vulkan's packed floats: three unsigned floats, or three mantissas and then their exponent."""

import numpy as np

MANTISSA_BITS = 6, 6, 5


def from_fields(fields):
    if fields.shape[-1] == 4:
        return fields[..., :3] * 2.0 ** (fields[..., 3:].astype(int) - 24)
    return np.stack([values_of(it)[fields[..., i]] for i, it in enumerate(MANTISSA_BITS)], -1)


def to_fields(colors, count):
    if count == 4:
        return with_shared_exponent(colors)
    return np.stack([nearest_code(colors[..., i], it) for i, it in enumerate(MANTISSA_BITS)], -1)


def values_of(bits):
    exponent, mantissa = np.divmod(np.arange(32 << bits), 1 << bits)
    values = ((exponent > 0) + mantissa / 2**bits) * 2.0 ** (np.maximum(exponent, 1) - 15)
    return np.where(exponent < 31, values, np.where(mantissa, np.nan, np.inf))


def nearest_code(values, bits):
    infinity = 31 << bits
    finite = np.rint(np.interp(values, values_of(bits)[:infinity], np.arange(infinity)))
    not_a_number = infinity + 2 ** (bits - 1)
    return np.select([np.isnan(values), values == np.inf], [not_a_number, infinity], finite)


def with_shared_exponent(colors):
    colors = np.clip(np.nan_to_num(colors), 0, 65408)
    largest = colors.max(-1, keepdims=True)
    exponent = np.floor(np.log2(np.maximum(largest, 2.0**-16))) + 16
    exponent += np.floor(largest / 2 ** (exponent - 24) + 0.5) == 512
    return np.concatenate([np.floor(colors / 2 ** (exponent - 24) + 0.5), exponent], -1)


def half_step(type, colors):
    """No less than half the distance between the stored values around each."""
    if type == "ufloat999e5":
        return np.maximum(colors.max(-1, keepdims=True) / 511.5, 2.0**-25)
    return np.maximum(colors, 2.0**-14) / 2.0 ** np.add(MANTISSA_BITS, 1)
