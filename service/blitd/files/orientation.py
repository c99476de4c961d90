"""Turns pictures upright by EXIF's numbers, of which 1 and any unknown one change nothing."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Box = tuple[int, int, int, int]

_FLIPPED_AXES = {2: (1,), 3: (0, 1), 4: (0,), 6: (1,), 7: (0, 1), 8: (0,)}


def is_on_its_side(orientation: int) -> bool:
    return orientation in range(5, 9)


def upright_size(width: int, height: int, orientation: int) -> tuple[int, int]:
    return (height, width) if is_on_its_side(orientation) else (width, height)


def upright(samples: NDArray[Any], orientation: int) -> NDArray[Any]:
    """A view of an array whose first axes are rows and columns."""
    turned = samples.swapaxes(0, 1) if is_on_its_side(orientation) else samples
    return np.flip(turned, _FLIPPED_AXES.get(orientation, ()))


def stored_box(box: Box, size: tuple[int, int], orientation: int) -> Box:
    """Where the file has a box (x, y, width, height) of the upright picture, which has `size`."""
    (x, y, width, height), flipped = box, _FLIPPED_AXES.get(orientation, ())
    x = size[0] - x - width if 1 in flipped else x
    y = size[1] - y - height if 0 in flipped else y
    return (y, x, height, width) if is_on_its_side(orientation) else (x, y, width, height)
