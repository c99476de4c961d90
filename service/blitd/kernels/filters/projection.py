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
    texels_in,
)
from blitd.kernels.images.formats import SRGB_TABLE
from blitd.kernels.structs import Struct, Uint, Uint4
from blitd.model.batches.launch import Launch, WorkShape
from blitd.model.batches.operation import Use, Uses
from blitd.model.images.regions import Region, Texels

# Chunks bound what one work-item does, and how rounding grows with a sum's length.
_LONGEST_ACROSS = 8192
_LONGEST_DOWN, _SHORTEST_DOWN = 256, 32
_ENOUGH_ITEMS = 1 << 18
_STRIP_BYTES = 16

_ROW_BYTES = 16 << 10
_ROWS_ACROSS = 8
_LARGEST_TEAM = 32
_STRIPS_FOR_EACH = 8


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
        return (Use.READ, self.sides.src.region), (self.sides.conversion.write, self.written)

    def launch(self, shape: WorkShape) -> Launch:
        sides = self.sides.with_y_for_z() if self.axis == 2 else self.sides
        src, dst, conversion = sides[:3]
        (width, height, depth), is_across = dst.extent, self.axis == 0
        source, share = _SOURCE.plus(REDUCTION=self.reduction), 0
        kernel, grid = "project_direct", shape.over_texels(*dst.extent)
        if not self.is_large:
            source = source.plus(HAS_SPECIALISED_BUILDS=1)
        else:
            source = sides.specialised(source, self.reduction, shape)
        if self.is_large and shape.on_cpu and sides.suit_rows:
            kernel, share = "project_rows", _ROW_BYTES // kept_bytes(conversion, self.reduction)
            source = source.plus(
                "blits/rows_cpu.cl",
                "filters/rows_cpu.cl",
                "filters/projection_cpu.cl",
                ROW_BYTES=_ROW_BYTES,
                RUN=_ROWS_ACROSS,
            )
            across = width, ceil(height / _ROWS_ACROSS), depth
            grid = across if is_across else (ceil(width / share), height, depth)
        elif self.is_large and not shape.on_cpu:
            strip = texels_in(_STRIP_BYTES, src.format.element_size) if sides.suit_strips else 1
            import os, json
            tune = json.loads(os.environ.get("TUNE", "{}"))
            source = sides.in_strips(source, strip).plus("filters/projection_gpu.cl", LOADS=tune.get("loads", 4))
            if is_across:
                strips = min(self.chunk, src.extent[0]) // strip
                kernel = "project_across"
                share = min(texels_in(strips, tune.get("each", _STRIPS_FOR_EACH)), _LARGEST_TEAM, shape.group)
                grid = shape.down_columns(height * share, width, depth, 1)
            else:
                kernel = "project_down"
                grid = shape.down_columns(ceil(width / strip), height, depth, 1)
        packed = _Arguments(
            own=sides.packed(self.reduction, self.length),
            size=src.extent,
            extent=dst.extent,
            is_across=is_across,
            chunk=self.chunk,
            share=share,
        )
        return Launch(source, kernel, grid, (src.memory, dst.memory, SRGB_TABLE, packed))
