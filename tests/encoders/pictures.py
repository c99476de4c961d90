"""Pictures of the kinds that engines compress, as RGBA8, and how near a decoded one comes."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

SIZE = 128
GREATEST_BITS = 0x7BFF
"""Of a finite half, and so the peak for BC6H."""


def psnr(decoded, original, peak=255):
    """In decibels, over all the channels given."""
    error = np.mean((np.asarray(decoded, float) - original) ** 2)
    return 10 * np.log10(peak**2 / error) if error else np.inf


def as_rgba(*channels):
    """From three or four planes between 0 and 1."""
    planes = np.broadcast_arrays(*[*channels, 1][:4])
    return np.rint(np.stack(planes, -1).clip(0, 1) * 255).astype("u1")


def flat_blocks(values):
    """A row of blocks, with one of the values in each."""
    return np.tile(values.repeat(4, 0), (4, 1, 1))


def clouds(seed, size=SIZE):
    """Noise between 0 and 1 with detail at every scale, as a photograph has."""
    rng = np.random.default_rng(seed)
    octaves = sum(
        sigma**2 * ndimage.gaussian_filter(rng.normal(size=(size, size)), sigma, mode="wrap")
        for sigma in (0.7, 1.5, 3, 6, 12)
    )
    return (octaves - octaves.min()) / np.ptp(octaves)


def colors(size=SIZE):
    """Patches of different hues under one light."""
    light, patch = clouds(1, size), (clouds(2, size) * 9).astype(int)
    hues = np.random.default_rng(3).uniform(0.3, 1, (3, 10))[:, patch]
    return as_rgba(*(ndimage.gaussian_filter(hue, 0.6) * (0.2 + light) for hue in hues))


def normal_map(size=SIZE):
    down, across = np.gradient(25 * clouds(4, size))
    normal = np.stack([-across, -down, np.ones_like(down)])
    return as_rgba(*(normal / np.linalg.norm(normal, axis=0) + 1) / 2)


def gradient(size=SIZE):
    y, x = np.mgrid[:size, :size] / size
    return as_rgba(x, 0.2 + 0.5 * y, np.hypot(x - 0.4, y - 0.6))


def text(size=SIZE):
    """Smoothed letters in several inks, on stripes of paper."""
    page, rng = Image.new("RGB", (size, size)), np.random.default_rng(5)
    pen, font = ImageDraw.Draw(page), ImageFont.load_default(12)
    for top in range(0, size, 13):
        pen.rectangle((0, top, size, top + 13), tuple(rng.integers(170, 256, 3)))
        line = "Sphinx of black quartz, judge my vow. " * size
        pen.text((-top, top), line[:size], tuple(rng.integers(0, 130, 3)), font)
    return np.array(page.convert("RGBA"))


def smooth_alpha(size=SIZE):
    """Alpha owes nothing to the colors, and is wholly clear or opaque in places."""
    return as_rgba(*colors(size).transpose(2, 0, 1)[:3] / 255, 2 * clouds(6, size) - 0.5)


def cut_out(size=SIZE):
    """Alpha is 0 or 255, as for leaves."""
    return as_rgba(*colors(size).transpose(2, 0, 1)[:3] / 255, clouds(7, size) * 8 % 2 > 1)


OPAQUE = colors, normal_map, gradient, text
WITH_ALPHA = smooth_alpha, cut_out
