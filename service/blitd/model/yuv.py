"""The operation that converts between a frame's YUV samples and RGB texels."""

from typing import NamedTuple

from blitd.model.frames import Matrix, Range
from blitd.model.regions import Texels


class Yuv(NamedTuple):
    """`y`, `u` and `v` are whole planes. The box starts at `origin`, and has the size of `rgb`."""

    y: Texels
    u: Texels
    v: Texels
    matrix: Matrix
    range: Range
    origin: tuple[int, int]
    rgb: Texels
    to_rgb: bool
