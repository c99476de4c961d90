"""The operations that read several bands at once."""

from functools import lru_cache
from math import prod
from typing import NamedTuple

from blitd.kernels.blits.conversion import (
    LARGE_WORK,
    Conversion,
    PackedConversion,
    packed_conversion,
    specialised,
)
from blitd.kernels.images.formats import SRGB_TABLE, TexelView
from blitd.kernels.render.shade import SHADE_SOURCE, Shade, packed_window
from blitd.kernels.structs import Float, Float4, Int, Long, Struct, Uint, Uint4, packed
from blitd.model.batches.launch import Launch, Source, Table, Text, WorkShape
from blitd.model.batches.operation import Use, Uses
from blitd.model.images.regions import Texels
from blitd.model.render.tints import Ends

_CPU_RUN = 64
_STEPS_IN_A_READ = 8
_FORMULA = "INLINE uint4 formula(const float *bands, global const uint *numbers) {"


class _PackedBand(Struct, name="Band"):
    window: Float4
    color: Float4
    offset: Long
    measured: Int
    """Its place among the measured windows, or −1."""
    unit: Float
    exponent: Float


class _Arguments(Struct, name="BandValues"):
    conversion: PackedConversion
    src: TexelView
    dst: TexelView
    extent: Uint4


_SOURCE = SHADE_SOURCE.plus(
    "programs/elementary.cl",
    structs=_PackedBand.declarations + _Arguments.declarations,
    SRC_STEP=0,
    WIDTH=0,
)
_PLAIN_SOURCE = _SOURCE.plus("render/bands.cl")
_plus = lru_cache(maxsize=64)(Source.plus)


class Band(NamedTuple):
    offset: int
    """From the first band's texels, in bytes."""
    unit: float
    """What its values are multiplied by, to be in stored units."""
    window: Ends | int = (0, 1)
    """Its ends, or its place among the measured windows."""
    gamma: float = 1
    color: tuple[float, ...] = ()


class Bands(NamedTuple):
    """They are packed by the planner, since a worker serves all API processes and is the busier."""

    offsets: tuple[int, ...]
    table: bytes


@lru_cache(maxsize=64)
def packed_bands(*bands: Band) -> Bands:
    """A viewer's tiles all have the same."""
    return Bands(tuple(band.offset for band in bands), b"".join(map(_packed_band, bands)))


class Composite(NamedTuple):
    """Each band through its own window, tinted and added, in the place of a shade's values."""

    shade: Shade
    """Its `src` is the first band."""
    bands: Bands

    @property
    def work(self) -> int:
        return self.shade.work * len(self.bands.offsets)

    def uses(self) -> Uses:
        yield from _reads(self.shade.src, self.bands.offsets[1:])
        yield from self.shade.uses()

    def launch(self, shape: WorkShape) -> Launch:
        shade, source = self.shade, _PLAIN_SOURCE
        if self.work >= LARGE_WORK:
            source = _specialised(source, shade.conversion, shade.src)
        others = shade.measured, SRGB_TABLE, shade.packed()
        return _launch(source, "composite", shape, shade.src, shade.dst, self.bands, *others)


class FormulaCode(NamedTuple):
    text: str
    """The body of the C function `formula`."""
    numbers: bytes
    width: int
    load: int
    """Its steps for each texel, weighted by how long they take."""


class BandValues(NamedTuple):
    """Bands as floats side by side, or else a formula's value of them. Missing ones are NaN."""

    src: Texels
    """The first band."""
    dst: Texels
    """The first float of each texel."""
    conversion: Conversion
    """It says which values are missing."""
    bands: Bands
    formula: FormulaCode | None

    @property
    def work(self) -> int:
        load = self.formula.load // _STEPS_IN_A_READ if self.formula else 0
        return prod(self.dst.extent) * (len(self.bands.offsets) + load)

    def uses(self) -> Uses:
        yield from _reads(self.src, self.bands.offsets)
        yield Use.OVERWRITE, self.dst.region

    def launch(self, shape: WorkShape) -> Launch:
        source, numbers = _PLAIN_SOURCE, None
        if formula := self.formula:
            source = _SOURCE.plus(
                "programs/primitives.cl",
                *map(Text, (_FORMULA, formula.text, "}")),
                "render/bands.cl",
                BANDS=len(self.bands.offsets),
                WIDTH=formula.width,
                IEEE_DIVISION=1,
            )
            numbers = Table(formula.numbers)
        values = _Arguments(
            conversion=packed_conversion(self.conversion),
            src=TexelView.of(self.src),
            dst=TexelView.of(self.dst),
            extent=self.dst.extent,
        )
        source = _specialised(source, self.conversion, self.src)
        return _launch(
            source, "band_values", shape, self.src, self.dst, self.bands, numbers, values
        )


def _reads(first: Texels, offsets: tuple[int, ...]) -> Uses:
    region = first.footprint
    return [(Use.READ, region._replace(offset=region.offset + it)) for it in offsets]


def _specialised(source: Source, conversion: Conversion, src: Texels) -> Source:
    """A step that is known lets a CPU load whole vectors."""
    step = src.strides[0] if src.strides[0] == src.format.element_size else 0
    return _plus(specialised(source, conversion), ALIGNED=0, PLAIN_HALVES=1, SRC_STEP=step)


def _launch(
    source: Source,
    kernel: str,
    shape: WorkShape,
    src: Texels,
    dst: Texels,
    bands: Bands,
    *others: str | Table | bytes | None,
) -> Launch:
    # A tile has too few texels to fill a GPU, unless each has a work-item.
    shape = shape._replace(run=_CPU_RUN if shape.on_cpu else 1)
    count = packed(Uint, len(bands.offsets))
    arguments = src.memory, dst.memory, Table(bands.table), count, *others
    return Launch(_plus(source, RUN=shape.run), kernel, shape.along_rows(*dst.extent), arguments)


def _packed_band(band: Band) -> _PackedBand:
    measured, ends = (band.window, ()) if isinstance(band.window, int) else (-1, band.window)
    return _PackedBand(
        window=packed_window(ends),
        color=band.color,
        offset=band.offset,
        measured=measured,
        unit=band.unit,
        exponent=1 / band.gamma,
    )
