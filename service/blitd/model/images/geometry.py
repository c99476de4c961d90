"""The eight geometries, and boxes inside them."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, TypeVar

from blitd.model.choices import Choice
from blitd.model.errors import BlitError, Code, invalid

T = TypeVar("T")
Triple = tuple[int, int, int]
"""x, y and z. The layer is the coordinate after the spatial ones."""

MAX_SIDE = 65536
MAX_BUFFER_WIDTH = 2**32 - 1
CUBE_FACES = 6


def triple(values: Sequence[int]) -> Triple:
    x, y, z = values
    return x, y, z


def with_axis(values: tuple[T, T, T], axis: int, value: T) -> tuple[T, T, T]:
    x, y, z = (value if index == axis else old for index, old in enumerate(values))
    return x, y, z


class Geometry(Choice):
    D1 = "1d"
    D2 = "2d"
    D3 = "3d"
    D1_ARRAY = "1d_array"
    D2_ARRAY = "2d_array"
    D1_BUFFER = "1d_buffer"
    D2_DEPTH = "2d_depth"
    D2_ARRAY_DEPTH = "2d_array_depth"

    @property
    def dimensions(self) -> int:
        """The spatial axes, which shrink from level to level."""
        return int(self[0])

    @property
    def is_depth(self) -> bool:
        return self.endswith("depth")

    @cached_property
    def layer_axis(self) -> int | None:
        return self.dimensions if "array" in self else None

    @property
    def stack_axis(self) -> int:
        """The coordinate that counts the layers, or else the depth."""
        return self.layer_axis or 2

    @property
    def axes(self) -> tuple[str, ...]:
        """The descriptor's field for each coordinate."""
        spatial = ("width", "height", "depth")[: self.dimensions]
        return (*spatial, "layers") if self.layer_axis else spatial

    @property
    def max_extent(self) -> Triple:
        if self is Geometry.D1_BUFFER:
            return MAX_BUFFER_WIDTH, 1, 1
        return triple([MAX_SIDE if axis < len(self.axes) else 1 for axis in range(3)])

    def max_levels(self, extent: Triple) -> int:
        return 1 if self is Geometry.D1_BUFFER else max(extent[: self.dimensions]).bit_length()

    def level_extent(self, extent: Triple, level: int) -> Triple:
        shrunk = [max(1, size >> level) for size in extent[: self.dimensions]]
        return triple([*shrunk, *extent[self.dimensions :]])

    def sizes(self, extent: Triple) -> dict[str, int]:
        """An extent as the descriptor's fields, with 1 for those the geometry lacks."""
        named = dict(zip(self.axes, extent, strict=False))
        return {"width": 1, "height": 1, "depth": 1, "layers": 1} | named


class Box(NamedTuple):
    origin: Triple
    extent: Triple


def resolve_box(origin: Sequence[int], extent: Sequence[int], bounds: Triple) -> Box:
    """Fill in what a client left out, and check that the box lies inside `bounds`."""
    x, y, z = (*origin, 0, 0, 0)[:3]
    rest = bounds[0] - x, bounds[1] - y, bounds[2] - z
    width, height, depth = (*extent, *rest[len(extent) :])
    if min(x, y, z) < 0 or not (
        0 < width <= rest[0] and 0 < height <= rest[1] and 0 < depth <= rest[2]
    ):
        _refuse_box((x, y, z), (width, height, depth), bounds)
    return Box((x, y, z), (width, height, depth))


def _refuse_box(origin: Triple, extent: Triple, bounds: Triple) -> None:
    for name, start, size, bound in zip("xyz", origin, extent, bounds, strict=True):
        if not 0 <= start < bound:
            detail = f"{name} = {start} is outside the image, whose {name} is 0 to {bound - 1}"
            raise BlitError(Code.OUT_OF_BOUNDS, detail, "origin")
        if size < 1:
            raise invalid("extent", f"the box is empty: its extent in {name} is {size}")
        if start + size > bound:
            detail = f"the box spans {start} to {start + size} in {name}; the image ends at {bound}"
            raise BlitError(Code.OUT_OF_BOUNDS, detail, "extent")
