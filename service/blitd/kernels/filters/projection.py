"""One pass of `project`, and the choice of the kernel and the build that make it."""

from math import ceil, prod
from typing import NamedTuple

from blitd.kernels.blits.conversion import LARGE_WORK
from blitd.kernels.filters.passes import (
    CONVERSION_WORK,
    PASS_SOURCE,
    Pass,
    Reduction,
    Sides,
    kept_bytes,
    padded_width,
)
from blitd.kernels.images.formats import SRGB_TABLE
from blitd.kernels.structs import Struct, Uint, Uint4
from blitd.model.batches.launch import Argument, Launch, Source, WorkShape, power_of_two_in
from blitd.model.batches.operation import Use, Uses
from blitd.model.images.regions import Region, Texels

# Chunks bound what one work-item does, and how rounding grows with a sum's length.
_LONGEST_ACROSS = 8192
_LONGEST_DOWN, _SHORTEST_DOWN = 256, 32
_ENOUGH_ITEMS = 1 << 18
_STRIP_BYTES = 16

_ROW_BYTES = 16 << 10
_TEXELS_OF_EACH = 8
_LARGEST_TEAM = 32
_STRIPS_OF_EACH = 8


class _Arguments(Struct, name="Projection"):
    own: Pass
    size: Uint4
    """Of the source."""
    extent: Uint4
    is_across: Uint
    """Whether the axis is x; otherwise it is y."""
    chunk: Uint
    share: Uint
    """The texels that a CPU's work-item takes at a time, or the work-items that share a row."""


_SOURCE = PASS_SOURCE.plus("filters/projection.cl", structs=_Arguments.declarations)


def chunk_length(src: Texels, axis: int) -> int:
    """How much of the axis one pass reduces to one texel."""
    if axis == 0:
        return _LONGEST_ACROSS
    length = src.extent[axis]
    if length <= 2 * _SHORTEST_DOWN:
        return length
    most = min(max(src.size // _STRIP_BYTES // _ENOUGH_ITEMS, _SHORTEST_DOWN), _LONGEST_DOWN)
    return ceil(length / ceil(length / most))


class Projection(NamedTuple):
    sides: Sides
    """Along the axis, `dst` has a texel for each chunk."""
    reduction: Reduction
    axis: int
    chunk: int
    length: int
    """Of the axis in the command's source."""
    written: Region

    @property
    def is_large(self) -> bool:
        return prod(self.sides.src.extent) >= LARGE_WORK

    @property
    def work(self) -> int:
        (width, height, depth), results = self.sides.src.extent, prod(self.sides.dst.extent)
        if not self.is_large:
            return width * height * depth
        return padded_width(width) * height * depth + CONVERSION_WORK * results

    def uses(self) -> Uses:
        return (Use.READ, self.sides.src.footprint), (self.sides.conversion.write, self.written)

    def launch(self, shape: WorkShape) -> Launch:
        if self.axis == 2:
            return self._replace(sides=self.sides.with_y_for_z(), axis=1).launch(shape)
        source = _SOURCE.plus(REDUCTION=self.reduction)
        if not self.is_large:
            return self._direct(source.plus(HAS_SPECIALISED_BUILDS=1), shape)
        source = self.sides.specialised(source, self.reduction, shape)
        if self.sides.has_gaps:
            return self._direct(source, shape)
        if not shape.on_cpu:
            return self._in_strips(source, shape)
        return self._in_rows(source) if self.sides.suit_rows else self._direct(source, shape)

    def _direct(self, source: Source, shape: WorkShape) -> Launch:
        # Each texel is a whole chunk's work, so a work-item takes few.
        shape = shape._replace(run=_TEXELS_OF_EACH if shape.on_cpu else 1)
        grid = shape.over_texels(*self.sides.dst.extent)
        return Launch(source.plus(RUN=shape.run), "project_direct", grid, self._arguments())

    def _in_rows(self, source: Source) -> Launch:
        width, height, depth = self.sides.dst.extent
        columns = _ROW_BYTES // kept_bytes(self.sides.conversion, self.reduction)
        source = source.plus(
            "blits/rows_cpu.cl",
            "filters/rows_cpu.cl",
            "filters/projection_cpu.cl",
            ROW_BYTES=_ROW_BYTES,
            RUN=_TEXELS_OF_EACH,
        )
        if self.axis == 0:
            grid = width, ceil(height / _TEXELS_OF_EACH), depth
        else:
            grid = ceil(width / columns), height, depth
        return Launch(source, "project_rows", grid, self._arguments(columns))

    def _in_strips(self, source: Source, shape: WorkShape) -> Launch:
        src, (width, height, depth) = self.sides.src, self.sides.dst.extent
        strip = (
            power_of_two_in(_STRIP_BYTES, src.format.element_size) if self.sides.suit_strips else 1
        )
        source = self.sides.in_strips(source, strip).plus("filters/projection_gpu.cl")
        if self.axis == 1:
            grid = shape.down_columns(ceil(width / strip), height, depth, 1)
            return Launch(source, "project_down", grid, self._arguments())
        strips = min(self.chunk, src.extent[0]) // strip
        team = min(power_of_two_in(strips, _STRIPS_OF_EACH), _LARGEST_TEAM, shape.group)
        grid = shape.down_columns(height * team, width, depth, 1)
        return Launch(source, "project_across", grid, self._arguments(team))

    def _arguments(self, share: int = 0) -> tuple[Argument, ...]:
        src, dst = self.sides[:2]
        packed = _Arguments(
            own=self.sides.packed(self.reduction, self.length),
            size=src.extent,
            extent=dst.extent,
            is_across=self.axis == 0,
            chunk=self.chunk,
            share=share,
        )
        return src.memory, dst.memory, SRGB_TABLE, packed
