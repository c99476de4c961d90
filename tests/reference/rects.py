"""A blit's `rects`, one at a time and in exact fractions. A picture is indexed y first."""

from fractions import Fraction
from math import floor

import numpy as np

from tests.reference.filters import KERNELS

HALF = Fraction(1, 2)


def _weights(filter, size, begin, length, target):
    """A row for each result, and whether that result's centre lies in the source."""
    step, texels = length / target, np.arange(size)
    centres = [begin + (i + HALF) * step for i in range(target)]
    rows = []
    for centre in centres:
        if filter == "nearest" or not 0 <= centre < size:
            row = 1.0 * (texels == min(max(floor(centre), 0), size - 1))
        elif filter in KERNELS:
            width = 1 if filter == "linear" else max(1, float(step))
            row = KERNELS[filter](abs(texels + 0.5 - float(centre)) / width)
        else:
            left, right = float(centre - step / 2), float(centre + step / 2)
            row = np.maximum(np.minimum(texels + 1, right) - np.maximum(texels, left), 0)
        rows.append(row / row.sum())
    return np.array(rows), np.array([0 <= it < size for it in centres])


def cut(picture, rect, size, filter, pad=None):
    """The rect, scaled to a width and height."""
    inside = []
    for axis in (1, 0):
        begin, length = map(Fraction, rect[1 - axis : 4 : 2])
        matrix, is_inside = _weights(filter, picture.shape[axis], begin, length, size[1 - axis])
        lines = np.moveaxis(picture, axis, 0).astype(float)
        if filter in ("min", "max"):
            lines = np.stack([getattr(np, filter)(lines[row > 0], axis=0) for row in matrix])
        else:
            lines = np.tensordot(matrix, lines, 1)
        picture = np.moveaxis(lines, 0, axis)
        inside.append(is_inside)
    if pad is not None:
        picture[~np.outer(inside[1], inside[0])] = pad
    return picture


def _oriented(picture, flip, rotate):
    return np.rot90(np.flip(picture, ["yx".index(it) for it in flip]), -rotate // 90)


def _nearest(length):
    return max(1, floor(length + HALF))


def placement(rect, frame, fit="fill", flip="", rotate=0):
    """The part of the source that is taken, and where it goes, both as [x, y, w, h]."""
    x, y, w, h = whole = [Fraction(it) for it in rect[:4]]
    turns, (width, height) = rotate // 90, frame
    w, h = (h, w) if turns % 2 else (w, h)
    part, dst = [0, 0, w, h], [0, 0, width, height]
    if fit == "contain":
        dst[2:] = (_nearest(it * min(width / w, height / h)) for it in (w, h))
        dst[:2] = (width - dst[2]) // 2, (height - dst[3]) // 2
    elif fit == "cover":
        part[2:] = (it * min(w / width, h / height) for it in frame)
        part[:2] = (w - part[2]) / 2, (h - part[3]) / 2
        if all(it.denominator == 1 for it in whole):
            part[2:] = map(_nearest, part[2:])
            part[:2] = (w - part[2]) // 2, (h - part[3]) // 2
    elif fit == "none":
        part[2:] = dst[2:] = min(_nearest(w), width), min(_nearest(h), height)

    for _ in range(turns):
        part, w, h = [part[1], w - part[0] - part[2], part[3], part[2]], h, w
    for axis in map("xy".index, flip):
        part[axis] = (w, h)[axis] - part[axis] - part[axis + 2]
    return [x + part[0], y + part[1], *part[2:]], dst


def blitted(source, rects, before, filter, pad=None, fit="fill", flip="", rotate=0):
    """What layers that held `before` hold afterwards. `source` has layers too."""
    after = before.astype(float)
    for rect, layer in zip(rects, after, strict=False):
        part, (x, y, w, h) = placement(rect, layer.shape[1::-1], fit, flip, rotate)
        picture = source[rect[4] if len(rect) > 4 else 0]
        picture = cut(picture, part, (h, w) if rotate % 180 else (w, h), filter, pad)
        if fit == "contain" and pad is not None:
            layer[:] = pad
        layer[y : y + h, x : x + w] = _oriented(picture, flip, rotate)
    return after
