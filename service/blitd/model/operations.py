"""What a device runs. Every bound has been checked by the time one of these exists."""

from enum import IntFlag, auto
from typing import NamedTuple

from blitd.model.choices import Filter
from blitd.model.formats import Format
from blitd.model.regions import Region, Texels

Color = tuple[float, float, float, float]


class Step(IntFlag):
    """What happens to a colour between source and destination, in this order."""

    NONE = 0
    MOVE = auto()
    """The texel's bytes are carried over, and no other step applies."""
    INTEGERS = auto()
    """Values stay 64-bit integers."""
    FIND_MISSING = auto()
    """NaN and `nodata` texels are told apart from the rest."""
    DECODE = auto()
    WEIGH_BY_ALPHA = auto()
    MINIMUM = auto()
    MAXIMUM = auto()
    SWIZZLE = auto()
    SCALE = auto()
    PREMULTIPLY = auto()
    CLEAR_MISSING = auto()
    """A missing texel becomes transparent; otherwise it keeps its value."""
    FLATTEN = auto()
    OVER = auto()
    UNPREMULTIPLY = auto()
    ADD = auto()
    LUMA = auto()
    ENCODE = auto()
    KEEP_CHANNELS = auto()


class Conversion(NamedTuple):
    src_format: Format
    dst_format: Format
    steps: Step = Step.NONE
    swizzle: str = "rgba"
    scale: Color = (1, 1, 1, 1)
    bias: Color = (0, 0, 0, 0)
    background: Color = (0, 0, 0, 0)
    """Premultiplied, in the space that the filter works in."""
    nodata: int = 0
    """The stored bits of a component that marks a missing texel."""
    channels: str = "rgba"


class Axis(NamedTuple):
    """Scales `source` texels to `target`, of which an operation makes those from `start` on."""

    filter: Filter
    source: int
    target: int
    start: int = 0

    @property
    def is_identity(self) -> bool:
        return self.source == self.target

    @property
    def is_filtered(self) -> bool:
        return not self.is_identity and self.filter is not Filter.NEAREST

    @property
    def has_two_taps(self) -> bool:
        """Whether each result is a weighted sum of at most two neighbours."""
        grows = self.source < self.target
        return (
            not self.is_filtered
            or self.filter is Filter.LINEAR
            or (self.filter is Filter.TRIANGLE and grows)
            or (self.filter is Filter.BOX and (grows or self.source == 2 * self.target))
        )


class Copy(NamedTuple):
    """Bytes from one region to another of the same shape, which it does not overlap."""

    src: Region
    dst: Region


class Fill(NamedTuple):
    """Repeats one texel's bytes along each row, changing only the bits set in `mask`."""

    dst: Region
    pattern: bytes
    mask: bytes


class Resample(NamedTuple):
    """A whole blit, or one pass of it that filters one axis and leaves sums for the next."""

    src: Texels
    dst: Texels
    axes: tuple[Axis, Axis, Axis]
    conversion: Conversion
    from_sums: bool = False
    to_sums: bool = False

    @property
    def is_bilinear(self) -> bool:
        """Whether four taps make each texel, so that the blit needs no passes."""
        x, y, z = self.axes
        is_pass = self.from_sums or self.to_sums
        return x.has_two_taps and y.has_two_taps and z.is_identity and not is_pass


class Unpack(NamedTuple):
    """Stored components to an array of `dst`'s type, `component_stride` bytes apart."""

    src: Texels
    dst: Texels
    component_stride: int


Operation = Copy | Fill | Resample | Unpack
