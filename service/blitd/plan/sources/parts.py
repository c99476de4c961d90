"""The parts of a source that requests read."""

from collections.abc import Iterator
from typing import NamedTuple, Self

from blitd.model.choices import Alpha, Filter
from blitd.model.errors import BlitError, Code
from blitd.model.images.geometry import MAX_SIDE, Triple
from blitd.model.limits import Limits


class Rect(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    @classmethod
    def between(cls, left: int, top: int, right: int, bottom: int) -> Self:
        return cls(left, top, right - left, bottom - top)

    @property
    def right(self) -> int:
        return self.x + self.width

    @property
    def bottom(self) -> int:
        return self.y + self.height

    @property
    def area(self) -> int:
        return self.width * self.height

    def inside(self, other: "Rect") -> Self:
        """What the two have in common, which must be something."""
        right, bottom = min(self.right, other.right), min(self.bottom, other.bottom)
        return self.between(max(self.x, other.x), max(self.y, other.y), right, bottom)

    def enlarged(self, factor: int) -> Self:
        return type(self)(*(it * factor for it in self))

    def snapped(self, width: int, height: int) -> Self:
        """Grown to whole tiles of this size."""
        right, bottom = self.right + -self.right % width, self.bottom + -self.bottom % height
        return self.between(self.x - self.x % width, self.y - self.y % height, right, bottom)

    def tiles(self, width: int, height: int) -> Iterator["Rect"]:
        """Those of this size that it touches, row by row."""
        whole = self.snapped(width, height)
        for y in range(whole.y, whole.bottom, height):
            for x in range(whole.x, whole.right, width):
                yield Rect(x, y, width, height)


class Halving(NamedTuple):
    """How a level that the file lacks is made from one that it has."""

    times: int
    filter: Filter
    alpha: Alpha
    nodata: float | None


class Part(NamedTuple):
    level: int
    """Of the file."""
    layers: tuple[int, ...] | range
    rect: Rect
    """In the level, after any halving. Past the level's end, its last row or column repeats."""
    halving: Halving | None = None

    @property
    def extent(self) -> Triple:
        return self.rect.width, self.rect.height, len(self.layers)

    @property
    def texels(self) -> int:
        return self.rect.area * len(self.layers)

    def check_sides(self, advice: str, field: str | None = None) -> None:
        if max(self.extent) > MAX_SIDE:
            shape = "×".join(map(str, self.extent))
            detail = f"{shape} texels of a source are over the limit of {MAX_SIDE} a side: {advice}"
            raise BlitError(Code.TOO_LARGE, detail, field)


def check_source_bytes(limits: Limits, size: int, advice: str, field: str | None = None) -> None:
    try:
        limits.check("max_source_bytes", size, "the bytes to read from sources", field)
    except BlitError as error:
        raise BlitError(error.code, f"{error.detail}: {advice}", field) from None
