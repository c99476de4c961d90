"""The pictures that kernels are timed on, and that blitd and its peers are compared on."""

import numpy as np

FORMATS = {
    "R8": ("r_unorm8", "u1", 1),
    "R16": ("r_unorm16", "u2", 1),
    "R32F": ("r_float32", "f4", 1),
    "RGBA8": ("rgba_unorm8", "u1", 4),
    "RGBA16F": ("rgba_float16", "f2", 4),
}
"""Those that programs and filters are timed in, each with its dtype and its channels."""
SMOOTH_SHARE = 32
"""The top 1/32 of a picture is smooth, so that filters of different shapes agree there."""


def waves(height, width, channels, amplitude):
    """Around 128, another in each channel. Neighbours differ by at most amplitude / 100."""
    y, x, channel = np.ogrid[:height, :width, :channels]
    down, across = np.sin(y / 50 + 2 * channel), np.sin(x / 50 + channel)
    return np.rint(128 + amplitude / 2 * (down.astype("f4") + across.astype("f4"))).astype("u1")


def texels(side, channels):
    """Random bytes under a smooth band."""
    picture = np.random.default_rng(1).integers(0, 256, (side, side, channels), np.uint8)
    picture[: side // SMOOTH_SHARE] = waves(side // SMOOTH_SHARE, side, channels, 100)
    return picture


def smooth_part(picture):
    """Of a scaled `texels`: the rows whose taps all lie in the band."""
    return picture[: len(picture) // SMOOTH_SHARE // 2]


def nv12_frame(side):
    """Random luma in the limited range. Chroma is smooth, since peers do not interpolate it."""
    luma = np.random.default_rng(1).integers(16, 236, (side, side), np.uint8)
    return np.concatenate([luma, waves(side // 2, side // 2, 2, 40).reshape(-1, side)])
