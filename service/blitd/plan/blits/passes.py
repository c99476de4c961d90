"""Splits a scaling into passes that each filter one axis."""

from collections.abc import Sequence
from math import prod

from blitd.kernels.blits.axes import Axes, Axis
from blitd.kernels.blits.conversion import Conversion, Step
from blitd.kernels.blits.resample import Resample
from blitd.model.choices import Address, Filter
from blitd.model.images.formats import FORMATS
from blitd.model.images.geometry import with_axis
from blitd.model.images.regions import Texels
from blitd.plan.batches.builder import Plan

# Sums between passes are made a band at a time, small enough to stay in a GPU's cache.
_LEAST_BAND_BYTES = 2 << 20
MOST_BAND_BYTES = 32 << 20


def scaling_axes(
    src: Texels,
    dst: Texels,
    filter: Filter,
    edges: Sequence[Address] = (Address.CLAMP_TO_EDGE,) * 3,
) -> Axes:
    x, y, z = (Axis(filter, *axis) for axis in zip(src.extent, dst.extent, edges, strict=True))
    return x, y, z


def sum_bytes(conversion: Conversion) -> int:
    return 32 if conversion.steps & Step.FIND_MISSING else 16


def resample(plan: Plan, whole: Resample, room: float = 1 / 8) -> None:
    """`room` is for the sums, as a share of the texels' bytes. More of it makes fewer launches."""
    src, dst, axes, conversion = whole[:4]
    order = [axis for axis in (1, 2, 0) if axes[axis].is_filtered]
    if len(order) < 2 or whole.is_bilinear or not whole.is_large or whole.is_tiled:
        plan.add(whole)
        return

    # The axis that shrinks most goes first, so that the sums are fewest; rows win a tie.
    order.sort(key=lambda axis: -axes[axis].reduction)
    # Bands lie along the first pass's axis, so none needs sums from its neighbours.
    first = order[0]
    sum_size = sum_bytes(conversion)
    line_bytes = sum_size * prod(max(axes[axis][1:3]) for axis in range(3) if axis != first)
    band_bytes = min(max(int(room * (src.size + dst.size)), _LEAST_BAND_BYTES), MOST_BAND_BYTES)
    lines = max(1, band_bytes // line_bytes)
    for start in range(0, dst.extent[first], lines):
        band = dst.band(first, start, min(lines, dst.extent[first] - start))
        band_axes = with_axis(axes, first, axes[first]._replace(start=start))
        _resample_band(plan, src, band, band_axes, order, conversion, sum_size)


def _resample_band(
    plan: Plan,
    src: Texels,
    dst: Texels,
    axes: Axes,
    order: list[int],
    conversion: Conversion,
    sum_size: int,
) -> None:
    for index, axis in enumerate(order):
        is_last = axis == order[-1]
        extent = with_axis(src.extent, axis, dst.extent[axis])
        x, y, z = (Axis(Filter.NEAREST, size, size) for size in extent)
        if is_last:
            target = dst
        else:
            memory = plan.workspace(f"sums-{index}", prod(extent) * sum_size)
            target = Texels.packed(memory, FORMATS["rgba_float32"], extent, sum_size)
        pass_axes = with_axis((x, y, z), axis, axes[axis])
        plan.add(Resample(src, target, pass_axes, conversion, index > 0, not is_last))
        src = target
