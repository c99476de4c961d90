"""The colour space that a file declares. Each function gives None where the file says nothing."""

import struct
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from blitd.files.color import curves
from blitd.files.color.curves import CICP_CURVES, Curve
from blitd.files.color.primaries import BT709, CICP_PRIMARIES, Primaries

_USUAL_GAMMA, _NEAR = 1 / 2.2, 0.05
_TAG = struct.Struct(">4sI4x")
_TAGS_AT, _MOST_TAGS = 132, 100


class Profile(NamedTuple):
    data: bytes

    @property
    def is_for_inks(self) -> bool:
        return self.data[16:20] == b"CMYK"


class Colorimetry(NamedTuple):
    curves: tuple[Curve, ...] = ()
    """One for all colours, or one for each. With none, integers are sRGB and floats linear."""
    primaries: Primaries = BT709
    is_narrow: bool = False
    """Whether black and white are video's 16 and 235."""

    @property
    def is_hdr(self) -> bool:
        return self.curves in ((curves.pq,), (curves.hlg,))


ColorSpace = Profile | Colorimetry
SRGB = Colorimetry((curves.srgb,))


def from_profile(data: bytes | None) -> ColorSpace | None:
    """An ICC profile's own curves cannot hold HDR, so such a profile names its space in a tag."""
    if not data:
        return None
    count = min(int.from_bytes(data[_TAGS_AT - 4 : _TAGS_AT]), _MOST_TAGS)
    table = data[_TAGS_AT:][: _TAG.size * count]
    at = dict(_TAG.iter_unpack(table)).get(b"cicp") if len(table) == _TAG.size * count else None
    named = from_cicp(data[at + 8], data[at + 9]) if at and at + 12 <= len(data) else None
    return named if named and named.is_hdr else Profile(data)


def from_cicp(primaries: int, transfer: int, *, is_narrow: bool = False) -> Colorimetry | None:
    """From the numbers of ITU-T H.273. `is_narrow` is for RGB that no decoder has widened."""
    curve = CICP_CURVES.get(transfer)
    space = Colorimetry((curve,) if curve else (), CICP_PRIMARIES.get(primaries, BT709), is_narrow)
    return None if space == Colorimetry() else space


def from_parts(
    *,
    gamma: float | None = None,
    tables: NDArray[Any] | None = None,
    primaries: Primaries | None = None,
) -> Colorimetry | None:
    """`gamma` encodes, as PNG's 0.45455 does. `tables` has one or three rows of light, 0 to 1."""
    given: tuple[Curve, ...] = ()
    if tables is not None:
        given = () if _are_usual(tables) else tuple(map(curves.tabulated, tables))
    elif gamma and gamma > 0 and abs(gamma / _USUAL_GAMMA - 1) > _NEAR:
        given = (curves.power(1 / gamma),)
    if primaries is None or primaries.are_bt709 or not primaries.make_colors:
        return Colorimetry(given) if given else None
    return Colorimetry(given, primaries)


def _are_usual(tables: NDArray[Any]) -> bool:
    """Within 1% of white, the usual gamma and sRGB's curve are the same."""
    usual = np.linspace(0, 1, tables.shape[-1]) ** (1 / _USUAL_GAMMA)
    return bool(np.allclose(tables, usual, rtol=0, atol=0.01))
