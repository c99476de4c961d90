"""Means of square blocks of texels: `box` at a few whole ratios, and mip levels."""

from collections.abc import Sequence
from math import ceil, prod
from typing import Annotated, NamedTuple

from blitd.kernels.blits.axes import Axes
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
from blitd.kernels.images.formats import SRGB_TABLE, TexelView
from blitd.kernels.structs import Struct, Uint, array_of
from blitd.model.batches.launch import Launch, WorkShape
from blitd.model.batches.operation import Use, Uses
from blitd.model.choices import Filter
from blitd.model.images.regions import Texels

MOST_LEVELS = 4
_CPU_ROWS = 1 << MOST_LEVELS - 1
_WEIGHING = Step.WEIGH_BY_ALPHA | Step.KEEP_HIDDEN | Step.FIND_MISSING
_CURVES = Step.DECODE | Step.ENCODE


class _Arguments(Struct, name="Blocks"):
    conversion: PackedConversion
    src: TexelView
    levels: Annotated[Sequence[TexelView], array_of(TexelView, MOST_LEVELS)]
    level_count: Uint
    width: Uint
    height: Uint


_SOURCE = CONVERSION_SOURCE.plus(
    "blits/sums.cl", structs=_Arguments.declarations, MOST_LEVELS=MOST_LEVELS, OVERSHOOTS=0
)
_CPU_SOURCE = _SOURCE.plus(
    "blits/rows_cpu.cl", "blits/blocks_cpu.cl", BLOCK_ROWS=_CPU_ROWS, RUN=512
)
_GPU_SOURCE = _SOURCE.plus("images/strips_gpu.cl", "blits/blocks_gpu.cl")


def block_side(src: Texels, dst: Texels, axes: Axes, conversion: Conversion) -> int:
    """The side of the square that each result is the mean of, in its own format; else 0."""
    x, y, z = axes
    side = x.source // x.target
    is_mean = (
        side in (2, 4, 8)
        and all(
            it.filter is Filter.BOX and it.source == side * it.target and not it.span
            for it in (x, y)
        )
        and z.is_identity
        and src.format.plain is dst.format.plain
        and conversion.steps & ~_WEIGHING in (Step.NONE, _CURVES)
        and sums_stored_components(conversion)
        and src.has_plain_rows
        and dst.has_plain_rows
    )
    return side if is_mean else 0


class BlockMeans(NamedTuple):
    """Only a side of 2 can have several levels, each made of the one before, or run on a CPU."""

    src: Texels
    levels: tuple[Texels, ...]
    """Of one piece of memory."""
    conversion: Conversion
    is_chain: bool = False
    """Of mip levels, which then all take the same build."""

    @property
    def work(self) -> int:
        return prod(self.src.extent)

    def uses(self) -> Uses:
        yield Use.READ, self.src.footprint
        for level in self.levels:
            yield Use.OVERWRITE, level.footprint

    def launch(self, shape: WorkShape) -> Launch:
        src, (width, height, depth) = self.src, self.levels[0].extent
        if shape.on_cpu:
            source, grid = _CPU_SOURCE, (ceil(width / 512), ceil(height / _CPU_ROWS), depth)
        else:
            side, size = src.extent[0] // width, src.format.element_size
            starts = src.offset | src.strides[1] | src.strides[2]
            is_wide = size % 3 != 0 and starts % min(16, side * size) == 0
            run = max(1, 16 // side // (1 if self.is_chain or size <= 4 else 2))
            source = _GPU_SOURCE.plus(SIDE=side, WIDE=is_wide, RUN=run, CHAINS=self.is_chain)
            grid = shape.down_columns(width, height, depth, run)
        source = specialised(source, self.conversion, src, *self.levels)
        blocks = _Arguments(
            conversion=packed_conversion(self.conversion),
            src=TexelView.of(src),
            levels=list(map(TexelView.of, self.levels)),
            level_count=len(self.levels),
            width=width,
            height=height,
        )
        arguments = src.memory, self.levels[0].memory, SRGB_TABLE, blocks
        return Launch(
            with_local_curve(source, self.conversion, shape), "scale_blocks", grid, arguments
        )
