"""How a separable scaling is cut into tiles; see tiles.cl."""

from math import ceil
from typing import NamedTuple

from blitd.kernels.blits.axes import Axis
from blitd.kernels.blits.conversion import Conversion, Step
from blitd.kernels.structs import Struct, Uint
from blitd.model.batches.launch import Source, WorkShape
from blitd.model.images.geometry import Triple

MOST_TAPS = 160
_NOT_IN_TILES = Step.NORMALS | Step.MINIMUM | Step.MAXIMUM


class Tiling(Struct):
    width: Uint
    height: Uint
    x_taps: Uint


class _Limits(NamedTuple):
    columns: int
    """Of a tile's source."""
    width: int
    height: int
    weights: int
    """Of all a tile's columns."""
    source_rows: int
    """Over which the cost of those weights is spread, if the device still has enough tiles."""
    enough_tiles: int
    band_rows: int


_ON_CPU = _Limits(768, 1024, 512, 8192, 1024, 16, 16)
_ON_GPU = _Limits(192, 288, 64, 1536, 128, 2048, 8)


def sums_stored_components(conversion: Conversion) -> bool:
    """Whether there is one sum for each of the source's components, and no need of more."""
    is_split = conversion.steps & Step.DECODE and conversion.src_format.order.reads == "rrrr"
    return not (is_split or conversion.steps & _NOT_IN_TILES)


def fits_tiles(axis: Axis) -> bool:
    return max(axis.most_taps, axis.reduction) <= MOST_TAPS and not axis.edge.repeats


def tiles_source(source: Source, conversion: Conversion, x: Axis, shape: WorkShape) -> Source:
    limits = _ON_CPU if shape.on_cpu else _ON_GPU
    source = source.plus(
        "blits/tiles.cl",
        BAND_ROWS=limits.band_rows,
        MOST_TAPS=MOST_TAPS,
        TILE_COLUMNS=limits.columns,
        WIDEST_TILE=limits.width,
        TALLEST_TILE=limits.height,
        TILE_WEIGHTS=limits.weights,
    )
    if shape.on_cpu:
        return source.plus("blits/rows_cpu.cl", "blits/tiles_cpu.cl")
    # More loads in flight need more registers, and so does looking for missing texels.
    is_tight = conversion.steps & Step.FIND_MISSING and conversion.src_format.element_size <= 4
    # Three components are stored one by one, which coalesces only along a row.
    stores_dominate = conversion.dst_format.components == 3 and x.reduction < 2
    return source.plus(
        "blits/tiles_gpu.cl",
        GROUP=limits.columns,
        LOADS=4 if is_tight else 6,
        ABREAST=limits.columns // limits.band_rows if stores_dominate else 1,
    )


def cut_into_tiles(
    extent: Triple, x: Axis, y: Axis, components: int, shape: WorkShape
) -> tuple[Tiling, Triple]:
    """Also gives the grid."""
    limits, group = (_ON_CPU, 1) if shape.on_cpu else (_ON_GPU, _ON_GPU.columns)
    # A CPU's sums should fit its first cache, unless most columns would then be shared by tiles.
    columns = limits.columns
    if shape.on_cpu:
        columns = min(max(columns // components, 10 * x.most_taps), columns)
    # An odd length puts neighbouring columns' weights into different banks.
    x_taps = x.most_taps | 1
    width = min(
        int((columns - x.most_taps) / x.reduction) + 1, limits.weights // x_taps, limits.width
    )
    width -= width % 8 if width > 64 else 0
    across, bands = ceil(extent[0] / width), ceil(extent[1] / limits.band_rows)
    each = min(
        ceil(limits.source_rows / y.reduction / limits.band_rows),
        ceil(across * bands * extent[2] / limits.enough_tiles),
        limits.height // limits.band_rows,
    )
    grid = across * group, ceil(bands / each), extent[2]
    return Tiling(width=width, height=each * limits.band_rows, x_taps=x_taps), grid
