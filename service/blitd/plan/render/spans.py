"""Scales a part of a plane whose edges need not lie between texels.

Unlike a blit's, its taps reach beyond that part, so parts that meet leave no seam.
"""

import math
from fractions import Fraction

from blitd.kernels.blits.axes import Axis, Span
from blitd.kernels.blits.conversion import Conversion
from blitd.kernels.blits.resample import Resample
from blitd.model.choices import Filter
from blitd.model.images.formats import FORMATS
from blitd.model.images.geometry import MAX_SIDE
from blitd.model.images.regions import Texels
from blitd.plan.batches.builder import Plan
from blitd.plan.blits.passes import resample, sum_bytes

_RADII = {Filter.CUBIC: 2, Filter.LANCZOS3: 3}
_ONE = Axis(Filter.NEAREST, 1, 1)
_BLOCKS_PER_TEXEL = 8


def is_one_to_one(span: Span, size: int) -> bool:
    begin, end = span
    return begin.denominator == end.denominator == 1 and end.numerator - begin.numerator == size


def taps_of(span: Span, size: int, filter: Filter) -> range:
    """The texels that some tap would take, had the plane no edges."""
    begin, end = span
    if is_one_to_one(span, size):
        return range(int(begin), int(end))
    reach = _RADII.get(filter, 1) * max(Fraction(1), (end - begin) / size)
    return range(math.floor(begin - reach), math.ceil(end + reach))


def resample_spans(
    plan: Plan,
    src: Texels,
    spans: tuple[Span, Span],
    dst: Texels,
    filter: Filter,
    conversion: Conversion,
) -> None:
    src, across = within_reach(src, 0, spans[0], dst.extent[0], filter)
    src, down = within_reach(src, 1, spans[1], dst.extent[1], filter)
    if src.extent[1] == 1:
        down = Axis(Filter.NEAREST, 1, dst.extent[1])
    block = min(across.source // (_BLOCKS_PER_TEXEL * across.target), -(-across.source // MAX_SIDE))
    if block > 1 and across.most_taps > 2:
        _resample_long_row(plan, src, dst, (across, down), block, conversion)
    else:
        planes = Axis(Filter.NEAREST, src.extent[2], dst.extent[2])
        resample(plan, Resample(src, dst, (across, down, planes), conversion), room=1 / 2)


def within_reach(
    src: Texels, axis: int, span: Span, size: int, filter: Filter
) -> tuple[Texels, Axis]:
    """Only the texels that some tap takes, since a first pass filters all that it is given."""
    (begin, end), taps = span, taps_of(span, size, filter)
    first, stop = max(0, taps.start), min(src.extent[axis], taps.stop)
    part = None if end - begin == stop - first else (begin - first, end - first)
    return src.band(axis, first, stop - first), Axis(filter, stop - first, size, span=part)


def _resample_long_row(
    plan: Plan,
    src: Texels,
    dst: Texels,
    axes: tuple[Axis, Axis],
    block: int,
    conversion: Conversion,
) -> None:
    """A 1D buffer has too many texels for a table of taps, so blocks of them are summed first."""
    across, down = axes
    whole, rest = divmod(across.source, block)
    count, size, step = whole + bool(rest), sum_bytes(conversion), src.strides[0]
    memory = plan.workspace("blocks", count * size)
    sums = Texels.packed(memory, FORMATS["rgba_float32"], (count, 1, 1), size)
    gathering = across.filter if across.filter in (Filter.MIN, Filter.MAX) else Filter.BOX
    # A last block that would be short begins early instead.
    for start, first, blocks in [(0, 0, whole), (across.source - block, whole, count - whole)]:
        if blocks:
            columns = src.band(0, start, blocks)._replace(
                extent=(blocks, block, 1), strides=(block * step, step, 0)
            )
            gather = Axis(Filter.NEAREST, blocks, blocks), Axis(gathering, block, 1), _ONE
            plan.add(
                Resample(columns, sums.band(0, first, blocks), gather, conversion, to_sums=True)
            )
    begin, end = across.span or (0, across.source)
    across = across._replace(source=count, span=(Fraction(begin, block), Fraction(end, block)))
    plan.add(Resample(sums, dst, (across, down, _ONE), conversion, from_sums=True))
