"""Scales and converts texels, and chooses the kernel and the build that do it."""

from math import ceil, prod
from typing import NamedTuple

from blitd.kernels.blits.axes import FILTER_CODES, Axes, PackedAxis
from blitd.kernels.blits.blocks import BlockMeans, block_side
from blitd.kernels.blits.conversion import (
    CONVERSION_SOURCE,
    LARGE_WORK,
    Conversion,
    PackedConversion,
    packed_conversion,
    specialised,
    with_local_curve,
)
from blitd.kernels.blits.convert import launch_convert
from blitd.kernels.blits.tiles import (
    Tiling,
    cut_into_tiles,
    fits_tiles,
    sums_stored_components,
    tiles_source,
)
from blitd.kernels.images.formats import SRGB_TABLE, TexelView
from blitd.kernels.structs import Struct, Uint, Uint4
from blitd.model.batches.launch import Launch, Table, WorkShape
from blitd.model.batches.operation import Use, Uses
from blitd.model.images.regions import Texels


class Part(Struct):
    """What differs between the blits of a run."""

    extent: Uint4
    src: TexelView
    dst: TexelView
    x: PackedAxis
    y: PackedAxis


class _Arguments(Struct, name="Resample"):
    conversion: PackedConversion
    part: Part
    z: PackedAxis
    tiling: Tiling
    from_sums: Uint
    to_sums: Uint


_SOURCE = CONVERSION_SOURCE.plus(
    "blits/sums.cl",
    "blits/taps.cl",
    structs=_Arguments.declarations,
    OVERHANGS=1,
    **{f"FILTER_{filter.name}": code for filter, code in FILTER_CODES.items()},
)
GENERAL_SOURCE = _SOURCE.plus("blits/resample.cl", HAS_SPECIALISED_BUILDS=1)
_NO_TILING = Tiling(width=0, height=0, x_taps=0)


class Resample(NamedTuple):
    """A whole blit, or one pass of it that filters one axis and leaves sums for the next."""

    src: Texels
    dst: Texels
    axes: Axes
    conversion: Conversion
    from_sums: bool = False
    to_sums: bool = False

    @property
    def taps(self) -> int:
        """Of all its texels, were each to take its own."""
        x, y, z = self.axes
        return prod(self.dst.extent) * x.most_taps * y.most_taps * z.most_taps

    @property
    def is_large(self) -> bool:
        """This rests on the request alone, so a rerun gives the same bytes."""
        return self.from_sums or self.to_sums or self.taps >= LARGE_WORK

    @property
    def is_in_planes(self) -> bool:
        """Whether it filters x or y, and no more, of texels that lie in plain rows."""
        x, y, z = self.axes
        return (
            (x.is_filtered or y.is_filtered)
            and z.is_identity
            and self.src.strides[0] == self.src.format.element_size
            and not (self.from_sums or self.to_sums)
        )

    @property
    def is_bilinear(self) -> bool:
        x, y, z = self.axes
        return x.is_linear and y.is_linear and z.is_identity

    @property
    def is_tiled(self) -> bool:
        x, y, _ = self.axes
        return (
            self.is_in_planes
            and sums_stored_components(self.conversion)
            and fits_tiles(x)
            and fits_tiles(y)
        )

    @property
    def work(self) -> int:
        (x, y, _), (width, height, depth), taps = self.axes, self.dst.extent, self.taps
        if x.is_linear or taps < LARGE_WORK or not self.is_tiled:
            return taps
        columns = min(x.source, ceil(width * x.reduction) + x.most_taps)
        return (columns * y.most_taps + width * x.most_taps) * height * depth

    def uses(self) -> Uses:
        return (Use.READ, self.src.footprint), (self.conversion.write, self.dst.footprint)

    def part(self) -> Part:
        return Part(
            extent=self.dst.extent,
            src=TexelView.of(self.src),
            dst=TexelView.of(self.dst),
            x=self.axes[0].packed(),
            y=self.axes[1].packed(),
        )

    def launch(self, shape: WorkShape) -> Launch:
        src, dst, axes, conversion = self[:4]
        if self.is_large and not (self.from_sums or self.to_sums):
            if all(axis.is_identity for axis in axes) and (
                launch := launch_convert(src, dst, conversion, shape)
            ):
                return launch
            if (side := block_side(src, dst, axes, conversion)) == 2 or (side and not shape.on_cpu):
                return BlockMeans(src, (dst,), conversion).launch(shape)
        return self.launch_parts(shape)

    def launch_parts(self, shape: WorkShape, run: Table | None = None) -> Launch:
        """For a `run`, this is as large as any of its parts, and has a slice for each."""
        src, dst, (x, y, z), conversion, from_sums, to_sums = self
        is_point = not (x.is_filtered or y.is_filtered or z.is_filtered or from_sums or to_sums)
        source, kernel = GENERAL_SOURCE, "resample_point" if is_point else "resample_direct"
        tiling, grid = _NO_TILING, shape.over_texels(*dst.extent)
        if self.is_large:
            if self.is_bilinear and self.is_in_planes and not shape.on_cpu:
                rows = 8 if src.format.element_size <= 4 else 4
                source, kernel = (
                    _SOURCE.plus("blits/bilinear_gpu.cl", RUN=rows, OVERSHOOTS=0),
                    "scale_bilinear",
                )
                grid = shape.down_columns(*dst.extent, rows)
            elif self.is_tiled:
                source, kernel = tiles_source(_SOURCE, conversion, x, shape), "scale_tiles"
                tiling, grid = cut_into_tiles(dst.extent, x, y, src.format.components, shape)
            source = with_local_curve(specialised(source, conversion, src, dst), conversion, shape)
            source = source.plus(IN_RUN=run is not None, OVERHANGS=x.overhangs)
        resample = _Arguments(
            conversion=packed_conversion(conversion),
            part=self.part(),
            z=z.packed(),
            tiling=tiling,
            from_sums=from_sums,
            to_sums=to_sums,
        )
        return Launch(source, kernel, grid, (src.memory, dst.memory, SRGB_TABLE, run, resample))
