"""The steps between a source's texel and a destination's; conversion.cl takes them."""

from enum import IntEnum, auto
from functools import lru_cache
from typing import NamedTuple

from blitd.kernels.images.formats import FORMAT_SOURCE, format_code, swizzle_code
from blitd.kernels.structs import Float, Float4, Long, Struct, Uint
from blitd.model.batches.launch import Source, WorkShape
from blitd.model.batches.operation import Use
from blitd.model.images.formats import Format, Number
from blitd.model.images.regions import Texels

Color = tuple[float, float, float, float]

LARGE_WORK = 1 << 17
"""From this many taps on, an operation gets a build for its own formats and steps. Below it, the
general build is quick enough, and tests and one-off requests need not compile a program each."""


class Step(IntEnum):
    """What happens to a colour between source and destination, in this order.

    Each step is a bit. Sets of them are plain integers, which are quick and suit the kernels.
    """

    @staticmethod
    def _generate_next_value_(name: str, start: int, count: int, last_values: list[int]) -> int:
        return 1 << count - 1

    NONE = 0
    MOVE = auto()
    """The texel's bytes are carried over, and no other step applies."""
    INTEGERS = auto()
    """Values stay 64-bit integers."""
    FIND_MISSING = auto()
    """NaN and `nodata` texels are told apart from the rest."""
    DECODE = auto()
    WEIGH_BY_ALPHA = auto()
    KEEP_HIDDEN = auto()
    """Where no texel has any alpha to be weighed by, they all weigh the same."""
    NORMALS = auto()
    """Texels are vectors, and an average is brought back to length 1."""
    MINIMUM = auto()
    MAXIMUM = auto()
    SWIZZLE = auto()
    SCALE = auto()
    CLAMP = auto()
    PREMULTIPLY = auto()
    CLEAR_MISSING = auto()
    """A missing texel becomes transparent; otherwise it keeps its value."""
    MISSING_AS_NAN = auto()
    """Unlike `nodata`, NaN cannot be mistaken for an average."""
    FLATTEN = auto()
    OVER = auto()
    UNPREMULTIPLY = auto()
    ADD = auto()
    LUMA = auto()
    ENCODE = auto()
    KEEP_CHANNELS = auto()


Steps = int
"""A set of steps."""


class Conversion(NamedTuple):
    src_format: Format
    dst_format: Format
    steps: Steps = Step.NONE
    swizzle: str = "rgba"
    scale: Color = (1, 1, 1, 1)
    bias: Color = (0, 0, 0, 0)
    background: Color = (0, 0, 0, 0)
    """Premultiplied, in the space that the filter works in."""
    nodata: int = 0
    """The stored bits of a component that marks a missing texel."""
    channels: str = "rgba"
    has_nodata: bool = False
    """If not, only NaN marks a missing texel, and `nodata` is the NaN to write for one."""
    clamp: tuple[float, float] = (0, 0)

    @property
    def write(self) -> Use:
        """What it does to the destination."""
        keeps = self.steps & (Step.OVER | Step.ADD | Step.KEEP_CHANNELS)
        return Use.UPDATE if keeps else Use.OVERWRITE


class PackedConversion(Struct, name="Conversion"):
    scale: Float4
    bias: Float4
    background: Float4
    src_format: Uint
    dst_format: Uint
    steps: Uint
    swizzle: Uint
    nodata: Uint
    has_nodata: Uint
    channels: Uint
    least: Float
    greatest: Float
    least_integer: Long
    greatest_integer: Long


CONVERSION_SOURCE = FORMAT_SOURCE.plus(
    "images/srgb.cl",
    "blits/conversion.cl",
    structs=PackedConversion.declarations,
    **{f"STEP_{step.name}": step for step in Step},
)


@lru_cache(maxsize=256)
def packed_conversion(conversion: Conversion) -> PackedConversion:
    least, greatest = conversion.clamp
    return PackedConversion(
        scale=conversion.scale,
        bias=conversion.bias,
        background=conversion.background,
        src_format=format_code(conversion.src_format),
        dst_format=format_code(conversion.dst_format),
        steps=conversion.steps,
        swizzle=swizzle_code(conversion.swizzle),
        nodata=_nodata_code(conversion),
        has_nodata=conversion.has_nodata,
        channels=_channel_mask(conversion.channels),
        least=least,
        greatest=greatest,
        least_integer=_integer_bound(least),
        greatest_integer=_integer_bound(greatest),
    )


def specialised(source: Source, conversion: Conversion, *texels: Texels) -> Source:
    """A build for one conversion. `texels` are all that its kernel loads and stores."""
    aligned = all(it.is_aligned for it in texels)
    return _specialised(
        source, *conversion[:4], conversion.channels, conversion.has_nodata, aligned
    )


@lru_cache(maxsize=256)
def _specialised(
    source: Source,
    src: Format,
    dst: Format,
    steps: Steps,
    swizzle: str,
    channels: str,
    has_nodata: bool,
    aligned: bool,
) -> Source:
    return source.plus(
        SPECIALISED=1,
        SRC_FORMAT=format_code(src),
        DST_FORMAT=format_code(dst),
        SRC_SIZE=src.element_size,
        DST_SIZE=dst.element_size,
        STEPS=steps,
        SWIZZLE=swizzle_code(swizzle),
        CHANNELS=_channel_mask(channels),
        HAS_NODATA=has_nodata,
        ALIGNED=aligned,
    )


def with_local_curve(source: Source, conversion: Conversion, shape: WorkShape) -> Source:
    """For a kernel that starts with USE_CURVE."""
    reads_below = conversion.steps & Step.ENCODE and conversion.steps & (Step.OVER | Step.ADD)
    is_wanted = not shape.on_cpu and (conversion.steps & Step.DECODE or reads_below)
    return source.plus(LOCAL_CURVE=1) if is_wanted else source


def _channel_mask(channels: str) -> int:
    return sum(1 << "rgba".index(channel) for channel in set(channels))


def _integer_bound(bound: float) -> int:
    """Beyond 2³³ a bound saturates every format, even after another texel has been added."""
    return round(min(max(bound, -(2**33)), 2**33))


def _nodata_code(conversion: Conversion) -> int:
    """Kernels hold signed codes sign-extended."""
    component = conversion.src_format.type
    is_signed = component.number in (Number.SNORM, Number.SINT)
    stored = conversion.nodata.to_bytes(component.size, "little")
    return int.from_bytes(stored, "little", signed=is_signed) % 2**32
