"""Launches large warps that read one 2D level."""

from math import ceil

from blitd.kernels.blits.conversion import Conversion, with_local_curve
from blitd.kernels.textures.unit import TextureUnit
from blitd.model.batches.launch import Argument, Launch, Source, WorkShape
from blitd.model.images.regions import Texels

_CPU_FILES = "blits/rows_cpu.cl", "textures/planar.cl", "textures/planar_cpu.cl"
_GPU_FILES = "images/strips_gpu.cl", "textures/planar.cl", "textures/planar_gpu.cl"
_TILE_HEIGHT = 32


def is_planar(unit: TextureUnit, dst: Texels, map: Texels | None) -> bool:
    level = unit.levels[0]
    width, height, _ = level.extent
    return (
        len(unit.levels) == unit.sampler.max_anisotropy == 1
        and unit.geometry.dimensions == 2
        and not unit.geometry.layer_axis
        and not unit.blocks
        and not unit.is_cubic
        and min(width, height) > 1
        # Its kernels' offsets have 32 bits.
        and height * level.strides[1] < 2**32
        and all(it.has_plain_rows and not it.format.has_stencil for it in (level, dst, map or dst))
    )


def launch_planar(
    source: Source,
    unit: TextureUnit,
    conversion: Conversion,
    dst: Texels,
    arguments: tuple[Argument, ...],
    shape: WorkShape,
) -> Launch:
    """`source` and `arguments` are those of the warp's specialised build."""
    files, group, tile_width = (_CPU_FILES, 1, 128) if shape.on_cpu else (_GPU_FILES, 128, 16)
    source = with_local_curve(source, conversion, shape).plus(
        *files, GROUP=group, TILE_WIDTH=tile_width, TILE_HEIGHT=_TILE_HEIGHT, OVERSHOOTS=0
    )
    width, height, depth = dst.extent
    grid = ceil(width / tile_width) * group, ceil(height / _TILE_HEIGHT), depth
    return Launch(source, "warp_planar", grid, (*arguments, unit.packed_level(0)))
