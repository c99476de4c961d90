"""Chromaticities, and the matrix that brings their light to BT.709, whose primaries sRGB has."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Point = tuple[float, float]

_D65, _C, _DCI = (0.3127, 0.3290), (0.310, 0.316), (0.314, 0.351)
_P3 = (0.680, 0.320), (0.265, 0.690), (0.150, 0.060)
_BRADFORD = np.array(
    [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]]
)
_ROUNDING = 0.001
"""How far writers' numbers for the same chromaticity lie apart."""


class Primaries(NamedTuple):
    """Each is a CIE x and y."""

    red: Point
    green: Point
    blue: Point
    white: Point

    @classmethod
    def of(cls, numbers: Sequence[float]) -> "Primaries":
        return cls(*zip(numbers[::2], numbers[1::2], strict=True))

    @property
    def are_bt709(self) -> bool:
        return bool(np.allclose(self, BT709, rtol=0, atol=_ROUNDING))

    @property
    def make_colors(self) -> bool:
        """Some writers fill the fields with zeros."""
        try:
            with np.errstate(all="ignore"):
                return bool(self.white[1] > 0 and np.abs(self.to_bt709()).max() < 1000)
        except np.linalg.LinAlgError:
            return False

    def to_bt709(self) -> NDArray[Any]:
        """White stays white, by the same adaptation as in an ICC profile."""
        ours, theirs = (_BRADFORD @ it._to_xyz() for it in (self, BT709))
        gains = theirs.sum(axis=1) / ours.sum(axis=1)
        return np.asarray(np.linalg.inv(theirs) @ (gains[:, None] * ours))

    def _to_xyz(self) -> NDArray[Any]:
        xyz = np.array([(x, y, 1 - x - y) for x, y in self]).T
        return np.asarray(xyz[:, :3] * np.linalg.solve(xyz[:, :3], xyz[:, 3] / xyz[1, 3]))


BT709 = Primaries((0.640, 0.330), (0.300, 0.600), (0.150, 0.060), _D65)
BT709_LUMINANCE = np.array([0.212639, 0.715169, 0.072192], np.float32)
ADOBE_RGB = BT709._replace(green=(0.210, 0.710))

CICP_PRIMARIES = {
    1: BT709,
    4: Primaries((0.67, 0.33), (0.21, 0.71), (0.14, 0.08), _C),
    5: BT709._replace(green=(0.290, 0.600)),
    **dict.fromkeys((6, 7), Primaries((0.630, 0.340), (0.310, 0.595), (0.155, 0.070), _D65)),
    8: Primaries((0.681, 0.319), (0.243, 0.692), (0.145, 0.049), _C),
    9: Primaries((0.708, 0.292), (0.170, 0.797), (0.131, 0.046), _D65),
    10: Primaries((1, 0), (0, 1), (0, 0), (1 / 3, 1 / 3)),
    11: Primaries(*_P3, _DCI),
    12: Primaries(*_P3, _D65),
    22: Primaries((0.630, 0.340), (0.295, 0.605), (0.155, 0.077), _D65),
}
"""By their numbers in ITU-T H.273."""
