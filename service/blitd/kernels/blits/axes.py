"""How one axis of an image is scaled."""

from fractions import Fraction
from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from blitd.kernels.structs import Float, Long, Struct, Uint, Ulong
from blitd.model.choices import Address, Filter

Span = tuple[Fraction, Fraction]
"""Where a stretch of an axis begins and ends, in texels."""


_RADII = {Filter.LINEAR: 1, Filter.TRIANGLE: 1, Filter.CUBIC: 2, Filter.LANCZOS3: 3}
_PERIODS = {Address.REPEAT: 1, Address.MIRRORED_REPEAT: 2}
FILTER_CODES = {filter: code for code, filter in enumerate(Filter)}

_ONE = 1 << 64
_NUDGE = 1 << 24
"""More than all rounding of the steps, so that a centre on a texel's edge never falls short."""
CENTRE_NUDGE = 2.0**-33
"""The same in texels, for centres and steps that were float64."""


class PackedAxis(Struct, name="Axis"):
    """Lengths are in source texels, with 32 bits after the point, and 32 more in a `_low` field."""

    start: Long
    """The centre of the first destination texel."""
    step: Ulong
    reach: Long
    """From a centre to its furthest tap, less the 2 units that leave out a tap of no weight."""
    start_low: Uint
    step_low: Uint
    size: Uint
    period: Uint
    """After which taps beyond the edge start over, or 0."""
    filter: Uint
    scale: Float
    """From a distance to the filter's argument."""
    gain: Float


class Axis(NamedTuple):
    """Scales `source` texels to `target`, of which an operation makes those from `start` on."""

    filter: Filter
    source: int
    target: int
    edge: Address = Address.CLAMP_TO_EDGE
    """Taps beyond the edge are dropped, unless this repeats."""
    start: int = 0
    span: Span | None = None
    """The part of the source that `target` covers, if not all of it. Taps reach beyond it."""
    overhangs: bool = False
    """Whether a centre may lie beyond the source, and then takes the texel at the edge."""

    @property
    def is_identity(self) -> bool:
        return self.source == self.target and not self.span

    @property
    def reduction(self) -> float:
        if not self.span:
            return self.source / self.target
        # Subtracting fractions is slow, and the span of a run of rects begins at 0.
        begin, end = self.span
        return float(end - begin if begin else end) / self.target

    @property
    def is_filtered(self) -> bool:
        return not self.is_identity and self.filter is not Filter.NEAREST

    @property
    def is_linear(self) -> bool:
        """Whether each result is a blend of the two texels around its centre."""
        is_narrow = self.filter is Filter.TRIANGLE and self.reduction <= 1
        return is_narrow or self.filter is Filter.LINEAR or self.is_identity

    @property
    def most_taps(self) -> int:
        return min(self._width, self.source) if self.overhangs else self._width

    @property
    def _width(self) -> int:
        if not self.is_filtered:
            return 1
        if self.filter is Filter.LINEAR:
            return 2
        if self.filter in _RADII:
            return ceil(2 * _RADII[self.filter] * max(1, self.reduction))
        is_on_edges = not self.span and self.source % self.target == 0
        return ceil(self.reduction) + (not is_on_edges)

    def packed(self) -> PackedAxis:
        filter, source, target, edge, first, span, _ = self
        begin, step = 0, source * _ONE // target
        if span:
            begin, step = int(span[0] * _ONE), int((span[1] - span[0]) * _ONE / target)
        elif source == target:
            filter = Filter.NEAREST
        start = begin + first * step + step // 2 + _NUDGE
        width = _ONE if filter in (Filter.LINEAR, Filter.NEAREST) else max(step, _ONE)
        reach = _RADII[filter] * width if filter in _RADII else (step + _ONE) // 2
        return PackedAxis(
            start=start >> 32,
            step=step >> 32,
            reach=(reach >> 32) - 2 if filter is not Filter.NEAREST else 0,
            start_low=start & 0xFFFFFFFF,
            step_low=step & 0xFFFFFFFF,
            size=source,
            period=source * _PERIODS.get(edge, 0),
            filter=FILTER_CODES[filter],
            scale=2**32 / width,
            gain=1 / (1 << ((width - 1) >> 64).bit_length()),
        )


Axes = tuple[Axis, Axis, Axis]


def reaches(filter: Filter, steps: NDArray[np.float64]) -> NDArray[np.float64]:
    """From a centre to where the filter ends, in texels, for each of many steps."""
    return _RADII[filter] * _widths(filter, steps) if filter in _RADII else (steps + 1) / 2


def pack_axes(
    table: NDArray[np.void],
    filter: Filter,
    sizes: NDArray[np.int64],
    begins: NDArray[np.float64],
    steps: NDArray[np.float64],
) -> None:
    """As `Axis.packed` does, for many axes that do not repeat. `table` starts as zeros."""
    for field, texels in ("start", begins + steps / 2 + CENTRE_NUDGE), ("step", steps):
        units = texels * 2**32
        table[field] = whole = np.floor(units)
        # What is left of a tiny negative number rounds to 1, which must not overflow.
        table[f"{field}_low"] = (units - whole) * (2**32 - 1)
    table["size"], table["filter"] = sizes, FILTER_CODES[filter]
    widths = _widths(filter, steps)
    table["scale"], table["gain"] = 2.0**-32 / widths, np.exp2(-np.ceil(np.log2(widths)))
    if filter is not Filter.NEAREST:
        table["reach"] = reaches(filter, steps) * 2**32 - 2


def _widths(filter: Filter, steps: NDArray[np.float64]) -> NDArray[np.float64]:
    is_narrow = filter in (Filter.LINEAR, Filter.NEAREST)
    return np.ones_like(steps) if is_narrow else np.maximum(steps, 1)
