"""What every pass of a filter or a projection is told; values.cl takes it."""

from enum import IntEnum, auto
from math import prod
from typing import NamedTuple, Self

from blitd.kernels.blits.conversion import (
    CONVERSION_SOURCE,
    Conversion,
    PackedConversion,
    Step,
    packed_conversion,
    specialised,
    with_local_curve,
)
from blitd.kernels.blits.tiles import sums_stored_components
from blitd.kernels.images.formats import TexelView, format_code
from blitd.kernels.structs import Float, Long, Struct, Uint
from blitd.model.batches.launch import Source, WorkShape, power_of_two_in
from blitd.model.images.formats import FORMATS
from blitd.model.images.geometry import Triple
from blitd.model.images.regions import Texels

CONVERSION_WORK = 8
"""In the quick kernels, to decode or to encode a texel costs about as much as this many taps."""
_NARROWEST_ROW = 64


class Reduction(IntEnum):
    """How taps become one value."""

    WEIGHTED = auto()
    MEAN = auto()
    SUM = auto()
    EXACT_SUM = auto()
    """Of integers, in 64 bits."""
    MIN = auto()
    MAX = auto()
    MEDIAN = auto()

    @property
    def ranks(self) -> bool:
        return self in (Reduction.MIN, Reduction.MAX, Reduction.MEDIAN)


class Pass(Struct):
    conversion: PackedConversion
    src: TexelView
    dst: TexelView
    src_tallies: Long
    """From a partial result to its tally."""
    dst_tallies: Long
    value_size: Uint
    from_partials: Uint
    to_partials: Uint
    is_signed: Uint
    """Whether a weight is negative."""
    total: Float
    """The tally of a result none of whose taps is missing."""


PASS_SOURCE = CONVERSION_SOURCE.plus(
    "blits/sums.cl",
    "filters/values.cl",
    structs=Pass.declarations,
    RGBA_ORDER=format_code(FORMATS["rgba_float32"]),
    **{f"REDUCTION_{reduction.name}": reduction for reduction in Reduction},
)


def _value_size(conversion: Conversion, reduction: Reduction) -> int:
    size = conversion.src_format.type.size
    if reduction.ranks:
        return 4 if size == 3 else size
    return 8 if reduction is Reduction.EXACT_SUM else 4


def kept_bytes(conversion: Conversion, reduction: Reduction) -> int:
    """Of one texel's values, as they are kept between passes."""
    components = len(conversion.src_format.order.stores)
    count = components if sums_stored_components(conversion) else 4
    return count * _value_size(conversion, reduction)


def partials(
    memory: str, extent: Triple, conversion: Conversion, reduction: Reduction
) -> tuple[Texels, int]:
    """What one pass leaves for the next, and its bytes. Any tallies follow, laid out alike."""
    size, planes = kept_bytes(conversion, reduction), 1 + bool(conversion.steps & Step.FIND_MISSING)
    return Texels.packed(memory, conversion.src_format, extent, size), planes * size * prod(extent)


def padded_width(width: int) -> int:
    """A row costs whole vectors on a CPU, and whole warps on a GPU."""
    return -(-width // _NARROWEST_ROW) * _NARROWEST_ROW


def with_y_for_z(texels: Texels) -> Texels:
    (width, height, depth), (step_x, step_y, step_z) = texels.extent, texels.strides
    return texels._replace(extent=(width, depth, height), strides=(step_x, step_z, step_y))


class Sides(NamedTuple):
    """What a pass reads and writes. Either may be `partials`."""

    src: Texels
    dst: Texels
    conversion: Conversion
    from_partials: bool = False
    to_partials: bool = False

    @property
    def has_gaps(self) -> bool:
        """Whether the source's rows have other bytes between their texels."""
        return not self.from_partials and self.src.strides[0] != self.src.format.element_size

    @property
    def suit_rows(self) -> bool:
        """Whether a CPU can treat a row of the source as one run of components."""
        type = self.src.format.type
        is_flat = not (type.packed_bits or type.size == 3 or self.src.format.has_stencil)
        return is_flat and sums_stored_components(self.conversion)

    @property
    def suit_strips(self) -> bool:
        """Whether a GPU can move several texels of the source at once."""
        return not (self.from_partials or self.src.format.has_stencil)

    def with_y_for_z(self) -> Self:
        return self._replace(src=with_y_for_z(self.src), dst=with_y_for_z(self.dst))

    def packed(self, reduction: Reduction, total: float, is_signed: bool = False) -> Pass:
        src, dst, conversion, from_partials, to_partials = self
        size = kept_bytes(conversion, reduction)
        return Pass(
            conversion=packed_conversion(conversion),
            src=TexelView.of(src),
            dst=TexelView.of(dst),
            src_tallies=size * prod(src.extent),
            dst_tallies=size * prod(dst.extent),
            value_size=_value_size(conversion, reduction),
            from_partials=from_partials,
            to_partials=to_partials,
            is_signed=is_signed,
            total=total,
        )

    def specialised(self, source: Source, reduction: Reduction, shape: WorkShape) -> Source:
        src, dst, conversion, from_partials, to_partials = self
        texels = [src] * (not from_partials) + [dst] * (not to_partials)
        return with_local_curve(specialised(source, conversion, *texels), conversion, shape).plus(
            VALUE_SIZE=_value_size(conversion, reduction),
            FROM_PARTIALS=from_partials,
            TO_PARTIALS=to_partials,
        )

    def in_strips(self, source: Source, strip: int) -> Source:
        """For a GPU's work-items that take `strip` texels side by side; see pieces_gpu.cl."""
        (src_piece, whole_loads), (dst_piece, whole_stores) = (
            _pieces(it, strip) for it in (self.src, self.dst)
        )
        return source.plus(
            "images/strips_gpu.cl",
            "filters/pieces_gpu.cl",
            STRIP=strip,
            SRC_PIECE=src_piece,
            DST_PIECE=dst_piece,
            WHOLE_LOADS=whole_loads,
            WHOLE_STORES=whole_stores and not (self.to_partials or self.dst.format.has_stencil),
        )


def _pieces(texels: Texels, strip: int) -> tuple[int, bool]:
    """How many texels move at once, and whether each such piece is aligned."""
    size = texels.format.element_size
    piece = min(strip, power_of_two_in(16, size))
    unit = piece * size & -(piece * size)
    is_aligned = all(step % unit == 0 for step in (texels.offset, *texels.strides[1:]))
    return piece, is_aligned and texels.strides[0] == size
