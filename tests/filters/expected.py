"""What the filters should give, from SciPy and NumPy in float64. Arrays are z, y, x, channel."""

from math import ceil

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

PAD_MODES = {
    "clamp_to_edge": "edge",
    "mirrored_repeat": "symmetric",
    "mirrored_101": "reflect",
    "repeat": "wrap",
    "zero": "constant",
}
EDGES = list(PAD_MODES)
SCIPY_MODES = dict(zip(EDGES, ["nearest", "reflect", "mirror", "wrap", "constant"], strict=True))


def gaussian(sigma):
    reach = ceil(4 * sigma)
    impulse = np.eye(1, 2 * reach + 1, reach)[0]
    return (
        ndimage.gaussian_filter1d(impulse, sigma, radius=reach, mode="constant") if sigma else [1]
    )


def factors(kernel=None, separable=None, sigma=None):
    """Kernels of three dimensions, to apply one after another. `sigma` has one for each axis."""
    if kernel is not None:
        return [np.array(kernel, float)[None]]
    lines = separable or map(gaussian, sigma)
    return [np.reshape(it, np.roll([1, 1, -1], -axis)) * 1.0 for axis, it in enumerate(lines)]


def padded(values, shape, edge):
    return np.pad(values, [*((side // 2,) * 2 for side in shape), (0, 0)], PAD_MODES[edge])


def correlated(values, kernels, edge):
    for kernel in kernels:
        inside = tuple(
            slice(k // 2, k // 2 + n) for k, n in zip(kernel.shape, values.shape, strict=False)
        )
        wide = padded(values, kernel.shape, edge)
        # SciPy leaves out weights that are under the machine's epsilon, as it should zeros.
        values = ndimage.correlate(wide, kernel[..., None] * 2.0**100)[inside] / 2.0**100
    return values


def convolved(colors, kernels, edge, missing=None, straight=False):
    """NaN marks a missing result."""
    is_signed = any((it < 0).any() for it in kernels)
    missing = np.zeros(colors.shape[:3], bool) if missing is None else missing
    missing, total = missing[..., None], np.prod([it.sum() for it in kernels])
    values = np.where(missing, 0, colors)
    if is_signed:
        sums = correlated(values, kernels, edge)
        if straight:
            sums[..., 3] = colors[..., 3]
        return np.where(correlated(missing * 1.0, map(abs, kernels), edge) > 0, np.nan, sums)
    if straight:
        values[..., :3] *= values[..., 3:]
    sums = correlated(values, kernels, edge)
    with np.errstate(invalid="ignore", divide="ignore"):
        if straight:
            sums[..., :3] = np.where(sums[..., 3:] > 0, sums[..., :3] / sums[..., 3:] * total, 0)
        if not missing.any():
            return sums
        shape = np.max([it.shape for it in kernels], axis=0)
        inside = tuple(
            slice(k // 2, k // 2 + n) for k, n in zip(shape, missing.shape, strict=False)
        )
        weight = correlated(1.0 - padded(missing, shape, edge), kernels, "zero")[inside]
        sums[..., 3 * straight :] *= total / weight
    return np.where(weight > 0, sums, np.nan)


def ranked(values, mode, size, edge):
    """`size` has x first. NaN is left out, and of two medians the greater is taken."""
    shape = (1, 1, *size[::-1])[-3:]
    wide = padded(values, shape, edge)
    inside = tuple(slice(k // 2, k // 2 + n) for k, n in zip(shape, values.shape, strict=False))
    if mode != "median":
        filter, nothing = {
            "min": (ndimage.minimum_filter, np.inf),
            "max": (ndimage.maximum_filter, -np.inf),
        }[mode]
        extremes = filter(np.where(np.isnan(wide), nothing, wide), (*shape, 1))
        return np.where(ndimage.minimum_filter(np.isnan(wide), (*shape, 1)), np.nan, extremes)[
            inside
        ]
    windows = sliding_window_view(wide, shape, axis=(0, 1, 2)).reshape(*values.shape, -1)
    middle = (~np.isnan(windows)).sum(-1, keepdims=True) // 2
    return np.take_along_axis(np.sort(windows), middle, -1)[..., 0]


def projected(values, mode, axis):
    """A plane. NaN is left out."""
    reduced = getattr(np.ma.masked_where(np.isnan(values), values), mode)("zyx".index(axis))
    return reduced.filled(np.nan)[None]
