"""What fit.py does for one box, for many rects at once.

An array has a column for each rect, and a row for each of the source's x and y. The destination is
seen from the source too, as `unoriented` gives it.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from blitd.kernels.blits.axes import CENTRE_NUDGE
from blitd.model.choices import Fit
from blitd.model.images.regions import Texels
from blitd.plan.batches.builder import Rect

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

_LEAST_STEP = 2.0**-24
"""The kernels' fixed-point numbers could find no tap for a destination texel that covers less."""


class FittedRects(NamedTuple):
    begins: Floats
    lengths: Floats
    """With `begins`, the part of the source."""
    origins: Integers
    extents: Integers
    """With `origins`, the part of the frame."""
    frame: Texels
    is_turned: bool
    """Whether the frame's x is the destination's y."""

    @property
    def steps(self) -> Floats:
        return np.maximum(self.lengths / np.maximum(self.extents, 1), _LEAST_STEP)

    @property
    def moves_whole_texels(self) -> bool:
        return bool((self.lengths == self.extents).all() and not (self.begins % 1).any())

    @property
    def fills_frame(self) -> bool:
        return bool((self.extents == column(self.frame.extent)).all())

    def with_margins(self) -> Self:
        origins = np.zeros_like(self.origins)
        return self._replace(origins=origins, extents=origins + column(self.frame.extent))

    def inside(self, src: Texels) -> Self:
        """Only the destination texels whose centres lie in the source."""
        steps, begins = self.steps, self.begins + CENTRE_NUDGE
        first, end = (
            np.ceil((edge - begins) / steps - 0.5).clip(0, self.extents).astype(np.int64)
            for edge in (0, column(src.extent))
        )
        return self._replace(
            begins=self.begins + first * steps,
            lengths=(end - first) * steps,
            origins=self.origins + first,
            extents=end - first,
        )

    def in_destination(self) -> Integers:
        """A row of x, y, width and height for each rect, as the destination itself has them."""
        from_the_end = column(self.frame.extent) - self.extents - self.origins
        origins = np.where(_is_reversed(self.frame), from_the_end, self.origins)
        order = -1 if self.is_turned else 1
        return np.concatenate([origins[::order], self.extents[::order]]).T

    def placements(self) -> Iterator[tuple[Rect, Rect]]:
        sources = np.concatenate([self.begins, self.lengths]).T.tolist()
        yield from zip(map(tuple, sources), map(tuple, self.in_destination().tolist()), strict=True)


def fit_rects(
    begins: Floats, lengths: Floats, frame: Texels, fit: Fit, *, is_turned: bool
) -> FittedRects:
    """A rect of whole numbers comes to what a box would, and `cover` rounds no other."""
    room = column(frame.extent)
    origins = np.zeros(begins.shape, np.int64)
    extents = origins + room
    if fit is Fit.CONTAIN:
        extents = _rounded(_largest_inside(lengths, room))
        origins = _before(room - extents, frame)
    elif fit is Fit.COVER:
        is_whole = ((begins % 1 == 0) & (lengths % 1 == 0)).all(0)
        exact = _largest_inside(room, lengths)
        kept = np.where(is_whole, _rounded(exact), exact)
        spare = lengths - kept
        begins, lengths = begins + np.where(is_whole, _before(spare, frame), spare / 2), kept
    elif fit is Fit.NONE:
        extents = np.minimum(_rounded(lengths), room)
        origins = (room - extents) * _is_reversed(frame)
        begins, lengths = begins + (lengths - extents) * _is_reversed(frame), extents.astype(float)
    return FittedRects(begins, lengths, origins, extents, frame, is_turned)


def column(values: tuple[int, ...]) -> Integers:
    """An x and a y that all rects share."""
    return np.array(values[:2])[:, None]


def _is_reversed(frame: Texels) -> NDArray[np.bool]:
    return column(frame.strides) < 0


def _largest_inside(shapes: NDArray[Any], frames: NDArray[Any]) -> Floats:
    """Each side is the frame's, or less if the other side is what fills the frame."""
    with np.errstate(over="ignore"):
        sides: Floats = np.minimum(frames, shapes * frames[::-1] / shapes[::-1])
    return sides


def _rounded(lengths: Floats) -> Integers:
    whole: Integers = np.maximum(lengths + 0.5, 1).astype(np.int64)
    return whole


def _before(spare: NDArray[Any], frame: Texels) -> NDArray[Any]:
    """The half of what is spare that comes first. The destination's first half is the smaller."""
    half: NDArray[Any] = (spare + _is_reversed(frame)) // 2
    return half
