"""Launches large blits that do not scale: conversions, blends, flips and quarter turns."""

from math import ceil

from blitd.kernels.blits.conversion import (
    CONVERSION_SOURCE,
    Conversion,
    PackedConversion,
    Step,
    packed_conversion,
    specialised,
    with_local_curve,
)
from blitd.kernels.blits.move import launch_move
from blitd.kernels.blits.reorder import launch_reorder, only_reorders
from blitd.kernels.images.formats import SRGB_TABLE, TexelView
from blitd.kernels.structs import Struct, Uint4
from blitd.model.batches.launch import Launch, WorkShape, power_of_two_in
from blitd.model.images.regions import Texels


class _Arguments(Struct, name="Convert"):
    conversion: PackedConversion
    src: TexelView
    dst: TexelView
    extent: Uint4


_SOURCE = CONVERSION_SOURCE.plus(structs=_Arguments.declarations)
_CPU_SOURCE = _SOURCE.plus("blits/sums.cl", "blits/rows_cpu.cl", "blits/convert_cpu.cl")
_GPU_SOURCE = _SOURCE.plus("images/strips_gpu.cl", "blits/convert_gpu.cl")


def launch_convert(
    src: Texels, dst: Texels, conversion: Conversion, shape: WorkShape
) -> Launch | None:
    """None unless the texels of each side lie next to one another, along rows or columns."""
    src, dst = _with_upright_destination(src, dst)
    size, (width, height, depth) = src.format.element_size, dst.extent
    is_turned = abs(src.strides[0]) != size
    if not dst.has_plain_rows or src.format.has_stencil or dst.format.has_stencil:
        return None
    if is_turned and abs(src.strides[1]) != size:
        return None
    if shape.on_cpu and conversion.steps == Step.MOVE:
        return launch_move(src, dst)
    if shape.on_cpu and only_reorders(src, dst, conversion):
        return launch_reorder(src, dst, conversion, shape)

    largest = max(size, dst.format.element_size)
    strip = 1 if shape.on_cpu else power_of_two_in(16, largest)
    square = 64 if largest <= 4 else 32
    source = specialised(_CPU_SOURCE if shape.on_cpu else _GPU_SOURCE, conversion, src, dst)
    source = with_local_curve(source, conversion, shape).plus(
        STRIP=strip, SQUARE=square, MIRRORED=src.strides[0] == -size
    )
    convert = _Arguments(
        conversion=packed_conversion(conversion),
        src=TexelView.of(src),
        dst=TexelView.of(dst),
        extent=dst.extent,
    )
    arguments = src.memory, dst.memory, SRGB_TABLE, convert
    if is_turned:
        group = 1 if shape.on_cpu else 256
        grid = ceil(width / square) * group, ceil(height / square), depth
        return Launch(source.plus(GROUP=group), "convert_turned", grid, arguments)
    grid = shape.along_rows(ceil(width / strip), height, depth)
    return Launch(source, "convert_rows", grid, arguments)


def _with_upright_destination(src: Texels, dst: Texels) -> tuple[Texels, Texels]:
    """The same pairs of texels, in the order of the destination's memory."""
    if abs(dst.strides[0]) > abs(dst.strides[1]):
        src, dst = src.transposed(), dst.transposed()
    if dst.strides[0] < 0:
        src, dst = src.flipped(0), dst.flipped(0)
    return src, dst
