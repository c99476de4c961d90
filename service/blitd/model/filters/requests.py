"""The commands `convolve`, `rank` and `project`."""

from enum import auto
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from blitd.model.blits.options import PerChannel
from blitd.model.choices import Choice
from blitd.model.fields import Finite, Integer
from blitd.model.images.meaning import NodataOption
from blitd.model.textures.requests import BoxCommand

SIGMAS_REACHED = 4
"""How far a Gaussian reaches each way."""
LONGEST_KERNEL_SIDE = 31
LONGEST_AXIS = 1025
LARGEST_RANK = 255
LARGEST_MEDIAN = 7
_LARGEST_FLOAT32 = 3.4e38


class Edge(Choice):
    """What lies outside the source's box."""

    CLAMP_TO_EDGE = auto()
    MIRRORED_REPEAT = auto()
    MIRRORED_101 = auto()
    REPEAT = auto()
    ZERO = auto()


class RankMode(Choice):
    MIN = auto()
    MAX = auto()
    MEDIAN = auto()


class ProjectMode(Choice):
    MAX = auto()
    MIN = auto()
    MEAN = auto()
    SUM = auto()


class AxisName(Choice):
    X = auto()
    Y = auto()
    Z = auto()


def _odd(size: int) -> int:
    if size % 2 == 0:
        raise ValueError(f"a side must be odd, so that it has a centre, and {size} is even")
    return size


def _odd_length(weights: list[Any]) -> list[Any]:
    _odd(len(weights))
    return weights


def _in_range(weights: list[float]) -> list[float]:
    if max(map(abs, weights)) > _LARGEST_FLOAT32:
        raise ValueError("each weight must fit in float32")
    return weights


def _rectangular(rows: list[list[float]]) -> list[list[float]]:
    if len(set(map(len, rows))) > 1:
        raise ValueError("all rows must be equally long")
    return rows


_OddLength = AfterValidator(_odd_length)
_InRange = AfterValidator(_in_range)
_ForEachAxis = Field(min_length=1, max_length=3)
_KernelSide = Field(min_length=1, max_length=LONGEST_KERNEL_SIDE)
# Unlike `Finite`, this is checked with no call to Python, and there may be thousands.
_Weight = Annotated[float, Field(strict=True, allow_inf_nan=False)]
_Row = Annotated[list[_Weight], _KernelSide, _OddLength, _InRange]
_Rows = Annotated[list[_Row], _KernelSide, _OddLength, AfterValidator(_rectangular)]
_Line = Annotated[list[_Weight], Field(min_length=1, max_length=LONGEST_AXIS), _OddLength, _InRange]
_Sigma = Annotated[Finite, Field(ge=0, le=LONGEST_AXIS // 2 // SIGMAS_REACHED)]
_Size = Annotated[Integer, Field(ge=1, le=LARGEST_RANK), AfterValidator(_odd)]


class FilterCommand(BoxCommand):
    nodata: NodataOption | None = None
    """The source's stored value that marks a missing texel, as NaN always does, or `image` for
    its own."""
    scale: PerChannel | None = None
    """The result becomes value·scale + bias. One or three numbers leave alpha alone."""
    bias: PerChannel | None = None


class ConvolveCommand(FilterCommand):
    """Correlates a box with one of `kernel`, `separable` or `sigma`. Weights are used as given."""

    op: Literal["convolve"]
    kernel: _Rows | None = None
    """Rows of weights, from the top. Each slice of a volume is filtered by itself."""
    separable: Annotated[list[_Line], _ForEachAxis] | None = None
    """A list of weights for each axis, x first. `[1]` leaves an axis alone."""
    sigma: _Sigma | Annotated[list[_Sigma], _ForEachAxis] | None = None
    """Of a Gaussian, in texels: one, or one for each axis, x first. 0 leaves an axis alone."""
    edge: Edge = Edge.CLAMP_TO_EDGE


class RankCommand(FilterCommand):
    """Erodes, dilates or takes the median of each texel's neighbourhood, channel by channel."""

    op: Literal["rank"]
    mode: RankMode
    size: _Size | Annotated[list[_Size], _ForEachAxis]
    """The neighbourhood's side: one, or one for each axis, x first. Odd; at most 7 for `median`."""
    edge: Edge = Edge.CLAMP_TO_EDGE


class ProjectCommand(FilterCommand):
    """Reduces a box along one axis to a plane."""

    op: Literal["project"]
    mode: ProjectMode
    axis: AxisName = AxisName.Z
    """Along `z` the plane is x by y, along `y` it is x by z, and along `x` it is y by z."""
