"""Fills what a blit's picture leaves bare."""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

from blitd.kernels.blits.conversion import (
    CONVERSION_SOURCE,
    LARGE_WORK,
    Conversion,
    PackedConversion,
    packed_conversion,
    specialised,
)
from blitd.kernels.images.formats import SRGB_TABLE, TexelView
from blitd.kernels.structs import Struct, Uint4
from blitd.model.batches.launch import Launch, Table, WorkShape
from blitd.model.batches.operation import Use, Uses
from blitd.model.images.regions import Texels


class _Arguments(Struct, name="Pad"):
    conversion: PackedConversion
    codes: Uint4
    dst: TexelView
    extent: Uint4


_SOURCE = CONVERSION_SOURCE.plus(
    "blits/pad.cl", structs=_Arguments.declarations, HAS_SPECIALISED_BUILDS=1, MAY_HAVE_RINGS=1
)


class Padding(NamedTuple):
    """One texel of the conversion's source format."""

    codes: Sequence[int]
    conversion: Conversion


class Pad(NamedTuple):
    padding: Padding
    dst: Texels
    rings: Table | None = None
    """For each layer, eight uint32: the x, y, width and height to fill, and those of a hole."""

    @property
    def work(self) -> int:
        return prod(self.dst.extent)

    def uses(self) -> Uses:
        return [(Use.UPDATE if self.rings else self.padding.conversion.write, self.dst.region)]

    def launch(self, shape: WorkShape) -> Launch:
        (codes, conversion), dst, rings = self
        source = _SOURCE
        if self.work >= LARGE_WORK:
            source = specialised(source, conversion, dst).plus(MAY_HAVE_RINGS=rings is not None)
        pad = _Arguments(
            conversion=packed_conversion(conversion),
            codes=codes,
            dst=TexelView.of(dst),
            extent=dst.extent,
        )
        grid = shape.over_texels(*dst.extent)
        return Launch(source, "pad", grid, (dst.memory, SRGB_TABLE, rings, pad))
