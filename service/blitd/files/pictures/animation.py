"""Draws an animation's frames on their canvas, as a viewer does."""

from collections.abc import Callable, Sequence
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from blitd.model.errors import BlitError, Code

_MOST_FRAMES = 100_000


def check_frame_count(kind: str, count: int) -> None:
    """A list of frames takes far more memory than their file, and comes before the limits."""
    if count > _MOST_FRAMES:
        raise BlitError(Code.TOO_LARGE, f"the {kind} file has more than {_MOST_FRAMES} frames")


class Disposal(Enum):
    """What becomes of a frame's area before the next frame is drawn."""

    KEEP = auto()
    CLEAR = auto()
    RESTORE = auto()


class Area(NamedTuple):
    left: int
    top: int
    width: int
    height: int

    def contains(self, other: "Area") -> bool:
        return (
            self.left <= other.left <= self.left + self.width - other.width
            and self.top <= other.top <= self.top + self.height - other.height
        )


class Placement(NamedTuple):
    area: Area
    disposal: Disposal


def leaves_gaps(width: int, height: int, placements: Sequence[Placement]) -> bool:
    """Whether some frame shows canvas that nothing covers."""
    bare: Area | None = Area(0, 0, width, height)
    for area, disposal in placements:
        if bare and not area.contains(bare):
            return True
        if disposal is not Disposal.RESTORE:
            bare = area if disposal is Disposal.CLEAR else None
    return False


def drawn(
    canvas: NDArray[Any], placements: Sequence[Placement], draw: Callable[[int, NDArray[Any]], None]
) -> NDArray[Any]:
    """`canvas` is of one value. `draw` gets a frame's number, and its area of the canvas."""
    blank, frames = canvas[0, 0].copy(), np.empty((len(placements), *canvas.shape), canvas.dtype)
    for number, ((left, top, width, height), disposal) in enumerate(placements):
        area = np.s_[top : top + height, left : left + width]
        frames[number] = canvas
        if canvas[area].size:
            draw(number, frames[number][area])
        if disposal is not Disposal.RESTORE:
            canvas[area] = blank if disposal is Disposal.CLEAR else frames[number][area]
    return frames
