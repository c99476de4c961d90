"""Shares the cuts of a blit's `rects` among launches."""

from collections.abc import Iterator
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from blitd.kernels.blits.axes import reaches
from blitd.kernels.blits.conversion import Conversion
from blitd.kernels.blits.rects import CutRun, Cuts
from blitd.kernels.blits.runs import MOST_WASTE
from blitd.model.choices import Filter
from blitd.model.images.formats import FORMATS
from blitd.model.images.geometry import triple
from blitd.model.images.regions import Texels
from blitd.plan.batches.builder import Plan
from blitd.plan.blits.passes import MOST_BAND_BYTES, sum_bytes

_MOST_DIRECT_TAPS = 256
"""For one texel. Past them, two passes are quicker, and one work-item could not give way."""


def resample_cuts(
    plan: Plan, cuts: Cuts, src: Texels, dst: Texels, filter: Filter, conversion: Conversion
) -> None:
    if not cuts.extents.all():
        cuts = cuts.chosen(cuts.extents.min(0) > 0)
    if not cuts.extents.size:
        return
    for alike in _in_classes(cuts, filter):
        run = CutRun.of(alike, src, dst, (filter, filter), conversion)
        whole = run.envelope
        x, y, _ = whole.axes
        if not whole.is_large or whole.is_tiled or x.most_taps * y.most_taps <= _MOST_DIRECT_TAPS:
            plan.add(run)
        else:
            first = int(y.reduction >= x.reduction)
            _in_two_passes(plan, alike, src, dst, filter, conversion, first)


def _in_classes(cuts: Cuts, filter: Filter) -> Iterator[Cuts]:
    """A launch takes each cut to be as large as its largest, so very unequal ones go apart."""
    sizes: NDArray[Any] = cuts.extents
    if filter not in (Filter.NEAREST, Filter.LINEAR):
        sizes = np.concatenate([sizes, cuts.reductions])
    largest = sizes.max(1)
    if largest.prod() * sizes.shape[1] <= MOST_WASTE * sizes.prod(0).sum():
        yield cuts
        return
    most_unequal = sizes[(largest / sizes.mean(1)).argmax()]
    is_large = most_unequal > most_unequal.mean()
    yield from _in_classes(cuts.chosen(is_large), filter)
    yield from _in_classes(cuts.chosen(~is_large), filter)


def _in_two_passes(
    plan: Plan,
    cuts: Cuts,
    src: Texels,
    dst: Texels,
    filter: Filter,
    conversion: Conversion,
    first: int,
) -> None:
    """The axis `first` is filtered into a layer of sums for each cut, and the other out of it."""
    cuts = _narrowed(cuts, src, filter)
    is_first = np.arange(2)[:, None] == first
    extents = np.where(is_first, cuts.extents, cuts.sizes)
    into_sums = cuts._replace(
        begins=np.where(is_first, cuts.begins, 0),
        steps=np.where(is_first, cuts.steps, 1),
        extents=extents,
    )
    out_of_sums = cuts._replace(
        sizes=extents,
        begins=np.where(is_first, 0, cuts.begins),
        steps=np.where(is_first, 1, cuts.steps),
    )
    filters = (Filter.NEAREST, filter) if first else (filter, Filter.NEAREST)

    plane, count = extents.max(1).tolist(), len(cuts.src_offsets)
    layer_bytes = prod(plane) * sum_bytes(conversion)
    layers = min(max(1, MOST_BAND_BYTES // layer_bytes), count)
    memory = plan.workspace("sums-0", layers * layer_bytes)
    extent = triple([*plane, layers])
    sums = Texels.packed(memory, FORMATS["rgba_float32"], extent, sum_bytes(conversion))
    offsets = np.arange(count) % layers * layer_bytes
    into_sums = into_sums._replace(dst_offsets=offsets)
    out_of_sums = out_of_sums._replace(src_offsets=offsets)
    for start in range(0, count, layers):
        band = slice(start, start + layers)
        plan.add(
            CutRun.of(into_sums.chosen(band), src, sums, filters, conversion, to_sums=True),
            CutRun.of(
                out_of_sums.chosen(band), sums, dst, filters[::-1], conversion, from_sums=True
            ),
        )


def _narrowed(cuts: Cuts, src: Texels, filter: Filter) -> Cuts:
    """With planes that end where the taps do."""
    reach = reaches(filter, cuts.steps)
    ends = cuts.begins + cuts.steps * cuts.extents
    lows = np.floor(cuts.begins - reach).clip(0, cuts.sizes - 1).astype(np.int64)
    highs = np.ceil(ends + reach).clip(lows + 1, cuts.sizes).astype(np.int64)
    return cuts._replace(
        src_offsets=cuts.src_offsets + np.dot(src.strides[:2], lows),
        sizes=highs - lows,
        begins=cuts.begins - lows,
    )
