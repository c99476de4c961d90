"""Which part of the source lands on which part of the destination."""

from typing import NamedTuple

from blitd.model.choices import Fit, Flip
from blitd.model.images.geometry import Box, triple
from blitd.model.images.regions import Texels


class Fitted(NamedTuple):
    src: Texels
    dst: Texels
    margins: list[Texels]
    """The parts of the destination that `contain` leaves bare."""


def scaled(size: int, numerator: int, denominator: int) -> int:
    """size × numerator / denominator, to the nearest texel and at least 1."""
    return max(1, (2 * size * numerator + denominator) // (2 * denominator))


def largest_inside(shape: tuple[int, int], frame: tuple[int, int]) -> tuple[int, int]:
    """The largest rectangle with the aspect of `shape` that fits in `frame`."""
    if shape[0] * frame[1] > shape[1] * frame[0]:
        return frame[0], scaled(shape[1], frame[0], shape[0])
    return scaled(shape[0], frame[1], shape[1]), frame[1]


def oriented(texels: Texels, flip: Flip | None, rotate: int) -> Texels:
    """The texels as they look after the flip and then the clockwise turn."""
    for axis in flip or "":
        texels = texels.flipped("xy".index(axis))
    for _ in range(rotate // 90):
        texels = texels.transposed().flipped(0)
    return texels


def unoriented(texels: Texels, flip: Flip | None, rotate: int) -> Texels:
    """The inverse of `oriented`."""
    upright = oriented(texels, None, -rotate % 360) if rotate else texels
    return oriented(upright, flip, 0) if flip else upright


def fit_boxes(src: Texels, dst: Texels, fit: Fit) -> Fitted:
    if fit is Fit.NONE:
        common = Box((0, 0, 0), triple(list(map(min, src.extent, dst.extent))))
        return Fitted(src.crop(common), dst.crop(common), [])
    if fit is Fit.COVER:
        return Fitted(_centre(src, shaped_like=dst)[0], dst, [])
    if fit is Fit.CONTAIN:
        return Fitted(src, *_centre(dst, shaped_like=src))
    return Fitted(src, dst, [])


def rect_in(whole: Texels, part: Texels) -> tuple[int, int, int, int]:
    """The x, y, width and height of a part. Neither is flipped or turned."""
    y, rest = divmod(part.offset - whole.offset, whole.strides[1])
    return rest // whole.strides[0], y, *part.extent[:2]


def _centre(frame: Texels, shaped_like: Texels) -> tuple[Texels, list[Texels]]:
    inner = largest_inside(shaped_like.extent[:2], frame.extent[:2])
    axis = 0 if inner[0] < frame.extent[0] else 1
    spare = frame.extent[axis] - inner[axis]
    before = spare // 2
    margins = [(0, before), (before + inner[axis], spare - before)]
    return (
        frame.band(axis, before, inner[axis]),
        [frame.band(axis, start, size) for start, size in margins if size],
    )
