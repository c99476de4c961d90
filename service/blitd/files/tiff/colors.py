"""Makes grey, RGB or inks of a page's samples, and reads the colour space that its tags declare."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from blitd.files.color.curves import srgb_signal
from blitd.files.color.light import pieces
from blitd.files.color.primaries import BT709, Primaries
from blitd.files.color.spaces import SRGB, ColorSpace, from_parts, from_profile
from blitd.files.exif import camera_color_space
from blitd.files.rasters.samples import stretched
from blitd.files.reader import damaged_file
from blitd.files.tiff.page import Page
from blitd.files.tiff.tags import Photometric, Tag

_D50 = (0.3457, 0.3585)
_LAB_KNEE = 6 / 29
_OF_SPACES = (Tag.PROFILE, Tag.PRIMARIES, Tag.WHITE_POINT, Tag.TRANSFER_FUNCTION, Tag.EXIF)


def declared_space(page: Page) -> ColorSpace | None:
    """A profile comes before the older tags. L*a*b* is sRGB by the time that this counts."""
    if page.is_lab:
        return SRGB
    if not any(tag in page.parsed.tags for tag in _OF_SPACES):
        return None
    if profile := page.bytes_of(Tag.PROFILE):
        return from_profile(bytes(profile))
    points, light = page.numbers(Tag.PRIMARIES), page.numbers(Tag.TRANSFER_FUNCTION)
    colors = points.tolist() if len(points) == 6 else np.ravel(BT709[:3]).tolist()
    has_tables = page.bits <= 16 and len(light) in (1 << page.bits, 3 << page.bits)
    has_exif = page.index == 0 and Tag.EXIF in page.parsed.tags
    if has_exif and not has_tables and (of_camera := camera_color_space(page.data)):
        return of_camera
    return from_parts(
        tables=light.reshape(-1, 1 << page.bits) / 65535 if has_tables and light.any() else None,
        primaries=Primaries.of([*colors, *_white(page, BT709.white)]),
    )


def _white(page: Page, default: tuple[float, float]) -> tuple[float, float]:
    point = page.numbers(Tag.WHITE_POINT)
    return (float(point[0]), float(point[1])) if len(point) == 2 and point.all() else default


def from_palette(page: Page, samples: NDArray[Any]) -> NDArray[Any]:
    """The colours have the size of the indices, and any further samples follow them."""
    palette, count = page.numbers(Tag.PALETTE).astype(np.uint16), 1 << page.bits
    if len(palette) < 3 * count:
        raise damaged_file("TIFF", f"its palette has {len(palette) // 3} of {count} colours")
    palette = palette[: len(palette) // 3 * 3].reshape(3, -1)[:, :count].T
    # Old writers put bytes into the palette's words.
    palette = palette * 257 if palette.max() < 256 else palette
    table = (palette >> 16 - 8 * samples.itemsize).astype(samples.dtype, order="C")
    colors = np.empty((*samples.shape[:2], 3), samples.dtype)
    for piece in pieces(samples):
        colors[piece] = table.take(samples[piece][..., 0], axis=0, mode="clip")
    if page.samples == 1:
        return colors
    return np.dstack([colors, stretched(samples[..., 1:], count - 1)])


def ycbcr_to_rgb(page: Page, samples: NDArray[Any]) -> None:
    top, half = (1 << page.bits) - 1, 1 << page.bits - 1
    weights, bounds = page.numbers(Tag.LUMA_WEIGHTS), page.numbers(Tag.BLACK_AND_WHITE)
    weights = weights if len(weights) else np.array([0.299, 0.587, 0.114])
    bounds = bounds if len(bounds) else np.array([0, top, half, top, half, top])
    black, white = bounds[::2].astype(float), bounds[1::2]
    if (len(weights), len(bounds)) != (3, 6) or not weights[1] or (white == black).any():
        raise damaged_file("TIFF", "its tags for YCbCr make no colours")
    red, green, blue = weights.astype(float)
    to_red, to_blue = 2 - 2 * red, 2 - 2 * blue
    to_green = [1, -blue * to_blue / green, -red * to_red / green]
    matrix = np.array([[1, 0, to_red], to_green, [1, to_blue, 0]]) * [top, half - 1, half - 1]
    for piece in pieces(samples):
        colors = samples[piece][..., :3]
        colors[:] = np.rint((colors - black) / (white - black) @ matrix.T).clip(0, top)


def lab_to_srgb(page: Page, samples: NDArray[Any]) -> None:
    """Of 8 or 16 bits. With fewer than three samples there is only L*."""
    top, step = np.iinfo(samples.dtype).max, 256 ** (samples.itemsize - 1)
    is_icc = page.photometric == Photometric.ICC_LAB
    matrix = Primaries((1, 0), (0, 1), (0, 0), _white(page, _D50)).to_bt709()
    for piece in pieces(samples):
        codes = samples[piece][..., : 3 if page.samples >= 3 else 1]
        roots = (codes[..., :1] * (100 / (255 * step if is_icc else top)) + 16) / 116
        if page.samples >= 3:
            opponents = codes[..., 1:] ^ (128 * step if is_icc else 0)
            a_and_b = opponents.view(f"i{samples.itemsize}") / step
            roots = roots + a_and_b @ np.array([[1 / 500, 0, 0], [0, 0, -1 / 200]])
        light = np.where(roots > _LAB_KNEE, roots**3, 3 * _LAB_KNEE**2 * (roots - 4 / 29))
        codes[:] = np.rint(srgb_signal(light @ matrix.T if page.samples >= 3 else light) * top)
