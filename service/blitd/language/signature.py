"""What a program's translation depends on, beside its code. No argument's value is among that."""

from typing import NamedTuple

from blitd.language.tree import Kind, Uniform, Value


class Numbers(NamedTuple):
    """A scalar or a vector."""

    kind: Kind
    width: int
    are_whole: bool
    """Whether the annotation `int` may be put on them."""


class Table(NamedTuple):
    """Its uniforms are its length and its start."""

    kind: Kind
    are_whole: bool


class Image(NamedTuple):
    """Its uniforms are its extent."""

    kind: Kind
    stored_kind: Kind
    axes: int
    fits: bool
    """Whether it has a texel for each of the destination's."""


class Texture(NamedTuple):
    """Its uniforms are its extent."""

    kind: Kind
    axes: int
    """Of its extent, and of a fetch."""
    dimensions: int
    taps: int
    is_only_fetched: bool
    has_blocks: bool = False
    cube_coordinates: int = 0
    """If it is a cube: three for a direction, and perhaps one for the cube's index."""

    @property
    def coordinates(self) -> int:
        """Of a sample."""
        return self.cube_coordinates or self.axes

    @property
    def gradient_width(self) -> int:
        return 3 if self.cube_coordinates else self.dimensions


Argument = Numbers | Table | Image | Texture


class Destination(NamedTuple):
    axes: int
    takes_ints: bool
    opaque: int
    """The alpha of a result that has none."""


class Signature(NamedTuple):
    arguments: tuple[tuple[str, Argument], ...]
    destination: Destination


class Size(Value):
    """It has two components unless there is a third axis, but `.z` is always there."""

    whole: Value

    @classmethod
    def of(cls, argument: str | None, axes: int) -> "Size":
        whole = tuple(Uniform(Kind.INT, argument, axis) for axis in range(3))
        size = cls(whole[: max(axes, 2)])
        size.whole = whole
        return size

    @staticmethod
    def whole_of(value: Value) -> Value:
        return value.whole if isinstance(value, Size) else value
