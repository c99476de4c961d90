"""The operations that measure an image, and the totals that they leave.

Kernels compare values by their key, which is the stored bits rearranged to sort as unsigned
integers. They add them in fixed point, into integers of several words, so no sum is rounded.
"""

from collections.abc import Sequence
from enum import Enum, auto
from math import ceil, prod
from typing import Annotated, NamedTuple

from blitd.kernels.images.formats import FORMAT_SOURCE, TexelView, format_code
from blitd.kernels.structs import Float, Struct, Uint, Uint4, Ulong, array_of, packed
from blitd.model.batches.launch import Argument, Launch, WorkShape
from blitd.model.batches.operation import Use, Uses
from blitd.model.images.formats import Number
from blitd.model.images.regions import Region, Texels
from blitd.model.render.requests import MAX_BINS

DIGIT_BITS = 11
"""How much of a percentile's key one pass over the image finds."""
FIXED_POINT = 61
"""The bit at which the leading 1 of the largest float lies."""

WINDOW_BYTES = 16
COUNTS = ("count", "nan_count", "infinite_count", "nodata_count")
# Several times the bins, so that adding a group's bins to the totals is a small part of its work.
_CHUNK = 32768


class Totals(Struct):
    """An array of words is a little-endian integer. Sums are of distances from the least value."""

    inverted_least: Uint
    greatest: Uint
    counts: Annotated[Sequence[int], array_of(Uint, len(COUNTS), 2)]
    sum: Annotated[Sequence[int], array_of(Uint, 4)]
    squares: Annotated[Sequence[int], array_of(Uint, 6)]
    bins: Annotated[Sequence[int], array_of(Uint, MAX_BINS, 2)]
    """Memory is given only for those in use."""

    @classmethod
    def size(cls, bins: int) -> int:
        return cls.offsets["bins"] + 8 * bins


class Search(Struct):
    """For each percentile: the digits of its key so far, and its rank among the keys with those."""

    prefix: Annotated[Sequence[int], array_of(Ulong, 2)]
    rank: Annotated[Sequence[int], array_of(Ulong, 2)]


class _PackedComponent(Struct, name="Component"):
    number: Uint
    size: Uint
    packed_format: Uint
    place: Uint
    bits: Uint
    has_nodata: Uint
    nodata: Uint


class _Arguments(Struct, name="Measure"):
    component: _PackedComponent
    view: TexelView
    extent: Uint4
    bins: Uint
    digit_shift: Uint
    digit_bits: Uint
    totals_offset: Uint


STATS_SOURCE = FORMAT_SOURCE.plus(
    "render/stats.cl",
    structs=Totals.declarations + Search.declarations + _Arguments.declarations,
    CHUNK=_CHUNK,
    MAX_BINS=MAX_BINS,
    DIGIT_BITS=DIGIT_BITS,
    FIXED_POINT=FIXED_POINT,
)


class Component(NamedTuple):
    """One stored component of each texel: a word of `size`, or the `place`th in a packed one."""

    texels: Texels
    number: Number
    size: int
    place: int
    bits: int
    nodata: int | None

    def packed(self) -> _PackedComponent:
        format = self.texels.format
        return _PackedComponent(
            number=self.number.value,
            size=self.size,
            packed_format=format_code(format) if format.type.packed_bits else 0,
            place=self.place,
            bits=self.bits,
            has_nodata=self.nodata is not None,
            nodata=self.nodata or 0,
        )


class MeasureStage(Enum):
    SURVEY = auto()
    """Counts values by kind, and finds the least and the greatest."""
    SPREAD = auto()
    """Adds them up, and sorts them into bins from the least to the greatest."""
    COUNT_DIGITS = auto()
    """Sorts the keys that begin as each percentile does into bins, by their next digit."""


class Measure(NamedTuple):
    """Adds a component of some texels to the totals."""

    stage: MeasureStage
    component: Component
    totals: Region
    bins: int = 0
    search: Region | None = None
    digit: tuple[int, int] = (0, 0)
    """Its lowest bit in the key, and its width."""

    @property
    def work(self) -> int:
        return prod(self.component.texels.extent)

    def uses(self) -> Uses:
        region, (step, _, _) = self.component.texels.region, self.component.texels.strides
        yield Use.READ, region._replace(row_bytes=region.row_bytes - step + self.component.size)
        if self.search:
            yield Use.READ, self.search
        yield Use.UPDATE, self.totals

    def launch(self, shape: WorkShape) -> Launch:
        texels = self.component.texels
        measure = _Arguments(
            component=self.component.packed(),
            view=TexelView.of(texels),
            extent=texels.extent,
            bins=self.bins,
            digit_shift=self.digit[0],
            digit_bits=self.digit[1],
            totals_offset=self.totals.offset,
        )
        search = self.search.memory if self.search else None
        grid = ceil(self.work / _CHUNK) * shape.group, 1, 1
        kernel = f"measure_{self.stage.name.lower()}"
        return Launch(
            STATS_SOURCE, kernel, grid, (texels.memory, self.totals.memory, search, measure)
        )


class ChooseDigit(NamedTuple):
    """Finds the next digit of both percentiles, and after the last one writes the window."""

    component: Component
    totals: Region
    search: Region
    digit: tuple[int, int]
    window: Region
    white: float
    """The top of the window where the values are all the same."""

    @property
    def work(self) -> int:
        return 2 << DIGIT_BITS

    def uses(self) -> Uses:
        return [(Use.UPDATE, region) for region in (self.totals, self.search, self.window)]

    def launch(self, shape: WorkShape) -> Launch:
        arguments: tuple[Argument, ...] = (
            self.totals.memory,
            self.search.memory,
            self.window.memory,
            packed(Uint, self.window.offset // WINDOW_BYTES),
            self.component.packed(),
            *(packed(Uint, it) for it in self.digit),
            packed(Float, self.white),
        )
        return Launch(STATS_SOURCE, "choose_digit", (shape.group, 1, 1), arguments)
