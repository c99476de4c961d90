"""One pass of `convolve` or `rank`, and the choice of the kernel and the build that make it."""

from array import array
from itertools import accumulate
from math import ceil, fsum, prod
from typing import Annotated, NamedTuple, Self

from blitd.kernels.blits.conversion import LARGE_WORK, Step
from blitd.kernels.blits.tiles import sums_stored_components
from blitd.kernels.filters.passes import (
    CONVERSION_WORK,
    PASS_SOURCE,
    Pass,
    Reduction,
    Sides,
    kept_bytes,
    padded_width,
    with_y_for_z,
)
from blitd.kernels.filters.window import MOST_TAPS_IN_REGISTERS, Line, Window
from blitd.kernels.images.formats import SRGB_TABLE, TexelView
from blitd.kernels.structs import Float, Struct, Uint, Uint4, array_of
from blitd.model.batches.launch import Argument, Launch, Source, Table, WorkShape, power_of_two_in
from blitd.model.batches.operation import Use, Uses
from blitd.model.filters.requests import LARGEST_MEDIAN, LONGEST_AXIS, Edge
from blitd.model.images.geometry import Triple
from blitd.model.images.regions import Texels

_EDGE_CODES = {edge: code for code, edge in enumerate(Edge)}

# What a CPU's work-item keeps, in bytes. The ring has room for the longest window's rows, twice.
_RING_BYTES = 672 << 10
_ROW_BYTES = 24 << 10
_TILE_BYTES = 4096
_BLOCK_BYTES = 256
_TILE_WORK = 1 << 23

# What fits a GPU's registers.
_MOST_WEIGHTS = 49
_MOST_MEDIAN_TAPS = 25
_REGISTERS = 144
_WIDEST_STRIP, _STRIP_VALUES, _STRIP_BYTES = 8, 16, 32

_WIDEST_IN_STRIPS = 1 << 30
"""That kernel counts columns in 32 bits."""
_ENOUGH_ITEMS = 1 << 17
_REUSE = 8
_ROUNDS_OF_A_MEDIAN = 16
"""A large one goes through its taps once for each bit."""


class _Arguments(Struct, name="Neighbourhood"):
    own: Pass
    centres: TexelView
    size: Uint4
    """Of the source."""
    start: Uint4
    extent: Uint4
    taps: Uint4
    edge: Uint
    is_separable: Uint
    before: Float
    tile_width: Uint
    tile_height: Uint


class _Weights(Struct, name="Weights"):
    """As an argument and not a table, they need no register and no load."""

    taps: Annotated[Line, array_of(Float, _MOST_WEIGHTS)]
    tallies: Annotated[Line, array_of(Float, MOST_TAPS_IN_REGISTERS)]
    """For each row of the window, what it and those above it come to."""


_SOURCE = PASS_SOURCE.plus(
    "filters/neighbourhood.cl",
    structs=_Arguments.declarations,
    **{f"EDGE_{edge.name}": code for edge, code in _EDGE_CODES.items()},
)


class Neighbourhood(NamedTuple):
    sides: Sides
    window: Window
    edge: Edge
    start: Triple = (0, 0, 0)
    """Where in the source the destination begins."""
    centres: Texels | None = None
    """In one of several passes, the command's own source texels that lie where `dst` does."""

    @property
    def is_large(self) -> bool:
        return prod(self.sides.dst.extent) * prod(self.window.taps) >= LARGE_WORK

    @property
    def work(self) -> int:
        (width, height, depth), (x, y, z) = self.sides.dst.extent, self.window.taps
        if not self.is_large:
            return width * height * depth * x * y * z
        width = padded_width(width)
        decoded = (width + x - 1) * (height + y - 1) * (depth + z - 1)
        return width * height * depth * self._taps_of_each + CONVERSION_WORK * decoded

    @property
    def _taps_of_each(self) -> int:
        """Some formats have only the kernel that takes a separable window's taps one by one."""
        taps = self.window.taps
        if self.window.reduction is Reduction.MEDIAN and (
            taps[2] > 1 or prod(taps) > _MOST_MEDIAN_TAPS
        ):
            return prod(taps) * _ROUNDS_OF_A_MEDIAN
        return sum(taps) - 2 if self.window.is_separable and self.sides.suit_rows else prod(taps)

    def uses(self) -> Uses:
        src, dst, conversion = self.sides[:3]
        reads = [src, self.centres] if self.centres else [src]
        return *((Use.READ, it.region) for it in reads), (conversion.write, dst.region)

    def launch(self, shape: WorkShape) -> Launch:
        _, y, z = self.window.taps
        if z > 1 and y == 1:
            return self._with_y_for_z().launch(shape)
        source = _SOURCE.plus(REDUCTION=self.window.reduction)
        if not self.is_large:
            return self._direct(source.plus(HAS_SPECIALISED_BUILDS=1), shape)
        source = self.sides.specialised(source, self.window.reduction, shape)
        if shape.on_cpu and z == 1 and self.sides.suit_rows:
            return self._in_rows(source)
        if not shape.on_cpu and self._fits_registers:
            return self._replace(window=self.window.padded())._in_strips(source, shape)
        return self._direct(source, shape)

    @property
    def _fits_registers(self) -> bool:
        window, sides = self.window, self.sides
        most = _MOST_WEIGHTS if window.rows else _MOST_MEDIAN_TAPS
        return (
            sides.suit_strips
            and sums_stored_components(sides.conversion)
            and sides.src.extent[0] <= _WIDEST_IN_STRIPS
            and window.taps[2] == 1
            and max(window.taps) <= MOST_TAPS_IN_REGISTERS
            and (window.is_separable or prod(window.taps) <= most)
        )

    def _with_y_for_z(self) -> Self:
        x, y, z = self.start
        return self._replace(
            sides=self.sides.with_y_for_z(),
            window=self.window.with_y_for_z(),
            start=(x, z, y),
            centres=self.centres and with_y_for_z(self.centres),
        )

    def _direct(self, source: Source, shape: WorkShape) -> Launch:
        shape = shape if shape.on_cpu else shape._replace(run=1)
        source = source.plus("filters/direct.cl", RUN=shape.run, LARGEST_MEDIAN=LARGEST_MEDIAN)
        grid = shape.over_texels(*self.sides.dst.extent)
        return Launch(source, "filter_direct", grid, self._arguments(self._table))

    def _in_rows(self, source: Source) -> Launch:
        (width, height, depth), (x, y, _) = self.sides.dst.extent, self.window.taps
        size = kept_bytes(self.sides.conversion, self.window.reduction)
        # The ring's rows are rounded up to vectors, which are a quarter of a block.
        room = min(_RING_BYTES // (2 * y) - _BLOCK_BYTES // 4 - (x - 1) * size, _TILE_BYTES)
        columns = (room - room % _BLOCK_BYTES) // size
        rows = _TILE_WORK // (columns * self._taps_of_each)
        tile = columns, min(max(8 * y, 64), rows)
        source = source.plus(
            "blits/rows_cpu.cl",
            "filters/rows_cpu.cl",
            "filters/median.cl",
            "filters/neighbourhood_cpu.cl",
            RING_BYTES=_RING_BYTES,
            ROW_BYTES=_ROW_BYTES,
            MOST_TAPS=LONGEST_AXIS,
        )
        if self.window.reduction is Reduction.MEDIAN:
            source = source.plus(TAPS_X=x, TAPS_Y=y)
        grid = ceil(width / tile[0]), ceil(height / tile[1]), depth
        return Launch(source, "filter_rows", grid, self._arguments(self._table, tile))

    def _in_strips(self, source: Source, shape: WorkShape) -> Launch:
        (width, height, depth), window = self.sides.dst.extent, self.window
        (x, y, _), strip = window.taps, self._strip
        across = ceil(width / strip)
        # A work-item reads y − 1 rows before it writes any, but a GPU needs many work-items.
        rows = min(max(across * height * depth // _ENOUGH_ITEMS, 4), max(_REUSE * (y - 1), 16))
        source = self.sides.in_strips(source, strip).plus(
            "filters/median.cl",
            "filters/neighbourhood_gpu.cl",
            structs=_Weights.declarations,
            TAPS_X=x,
            TAPS_Y=y,
            SEPARABLE=window.is_separable,
        )
        weights = _Weights(taps=window.weights, tallies=_running_totals(window))
        grid = shape.down_columns(across, height, depth, rows)
        return Launch(source, "filter_strips", grid, self._arguments(weights, (strip, rows)))

    @property
    def _strip(self) -> int:
        """How many texels a GPU's work-item takes side by side."""
        (x, y, _), format = self.window.taps, self.sides.src.format
        planes = format.components + bool(self.sides.conversion.steps & Step.FIND_MISSING)
        kept = planes * (x * y if self.window.reduction is Reduction.MEDIAN else y)
        return min(
            _WIDEST_STRIP,
            power_of_two_in(_STRIP_VALUES, format.components),
            power_of_two_in(_STRIP_BYTES, format.element_size),
            power_of_two_in(_REGISTERS, kept),
        )

    @property
    def _table(self) -> Table | None:
        weights = self.window.weights
        return Table(array("f", weights).tobytes()) if weights else None

    def _arguments(self, weights: Argument, tile: tuple[int, int] = (0, 0)) -> tuple[Argument, ...]:
        (src, dst, *_), window = self.sides, self.window
        centres = self.centres or src
        packed = _Arguments(
            own=self.sides.packed(window.reduction, window.total, window.is_signed),
            centres=TexelView.of(centres),
            size=src.extent,
            start=self.start,
            extent=dst.extent,
            taps=window.taps,
            edge=_EDGE_CODES[self.edge],
            is_separable=window.is_separable,
            before=window.before,
            tile_width=tile[0],
            tile_height=tile[1],
        )
        return src.memory, dst.memory, centres.memory, SRGB_TABLE, packed, weights


def _running_totals(window: Window) -> Line:
    width = window.taps[0]
    if window.lines:
        return tuple(accumulate(fsum(window.lines[0]) * weight for weight in window.lines[1]))
    return tuple(accumulate(window.rows))[width - 1 :: width]
