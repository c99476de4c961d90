"""Which level of a source a picture is drawn from, and which part of that level.

The level depends on the picture's scale and never on its place, so that tiles meet without a seam.
"""

import math
from fractions import Fraction
from typing import NamedTuple, Self

from blitd.kernels.blits.axes import Span
from blitd.model.choices import Alpha, Filter
from blitd.model.images.geometry import Box, with_axis
from blitd.model.sources.source import SourceLevel, SourceShape
from blitd.plan.render.spans import is_one_to_one, taps_of
from blitd.plan.render.spec import RenderSpec
from blitd.plan.render.viewport import Viewport
from blitd.plan.sources.parts import Halving, Part, Rect

ZOOM_IN = "zoom in, or give the file a pyramid"

_SLACK = 1.01
"""Writers round their levels' sizes in many ways."""
_SMALL_LEVEL_BYTES = 32 << 20
"""Up to here it is quick enough, and more exact, to scale a level itself."""
_KEPT_BY_HALVING = (Filter.NEAREST, Filter.MIN, Filter.MAX)


class _Stretch(NamedTuple):
    """One axis of a picture, in the texels of a level."""

    span: Span
    taps: range
    """The texels that the filter may take."""
    pixels: int

    @classmethod
    def of(cls, viewport: Viewport, side: int, axis: int) -> Self:
        """`side` is the picture's, and runs along the image's `axis`."""
        start, (begin, end) = viewport.box.origin[axis], viewport.spans[side]
        taps = range(start, start + viewport.box.extent[axis])
        return cls((start + begin, start + end), taps, viewport.size[side])

    @property
    def reduction(self) -> float:
        return float(self.span[1] - self.span[0]) / self.pixels

    def scaled(self, factor: Fraction) -> Self:
        (begin, end), taps = self.span, self.taps
        taps = range(math.floor(taps.start * factor), math.ceil(taps.stop * factor))
        return type(self)((begin * factor, end * factor), taps, self.pixels)

    def one_to_one(self, whole: int, step: int) -> Self | None:
        """Its texels in a level of every `step`th, if it has a pixel for each. A zoom level
        stretches the image to a whole number of pixels, where IIIF cuts the last one short."""
        (begin, end), pixels = self.span, self.pixels
        count = -(-whole // step)
        for scale in Fraction(1, step), Fraction(count, whole):
            first, stop = begin * scale, count if end == whole else end * scale
            if is_one_to_one(span := (first, Fraction(stop)), pixels):
                return type(self)(span, range(int(first), int(stop)), pixels)
        return None

    def within_reach(self, filter: Filter) -> tuple[range, Span]:
        """The texels that the filter does take, and the span from the first of them."""
        (begin, end), reached = self.span, taps_of(self.span, self.pixels, filter)
        taps = range(max(reached.start, self.taps.start), min(reached.stop, self.taps.stop))
        return taps, (begin - taps.start, end - taps.start)


def part_shown(shape: SourceShape, spec: RenderSpec) -> tuple[Part, Viewport]:
    """What to read, and where the picture lies in that."""
    part, viewport = _in_layer(shape, spec) if spec.viewport.axis == 2 else _across_layers(spec)
    part.check_sides(ZOOM_IN)
    return part, viewport._replace(level=0)


def _in_layer(shape: SourceShape, spec: RenderSpec) -> tuple[Part, Viewport]:
    viewport, filter = spec.viewport, spec.filter
    stretches = [_Stretch.of(viewport, axis, axis) for axis in (0, 1)]
    level, halving = viewport.level, None
    if "level" not in spec.query.model_fields_set and not viewport.is_one_to_one:
        level, halving, stretches = _in_pyramid(shape, spec, stretches)
    (columns, across), (rows, down) = (it.within_reach(filter) for it in stretches)
    rect = Rect(columns.start, rows.start, len(columns), len(rows))
    box = Box((0, 0, 0), (rect.width, rect.height, 1))
    return Part(level, spec.layers, rect, halving), viewport._replace(box=box, spans=(across, down))


def _across_layers(spec: RenderSpec) -> tuple[Part, Viewport]:
    """The layers are the picture's rows. A smaller level would blend the plane with others."""
    viewport = spec.viewport
    (origin, extent), axis = viewport.box, 1 - viewport.axis
    taps, across = _Stretch.of(viewport, 0, axis).within_reach(spec.filter)
    extent = with_axis(extent, axis, len(taps))
    x, y, first = with_axis(origin, axis, taps.start)
    width, height, _ = with_axis(extent, viewport.axis, spec.thickness)
    seen = viewport._replace(box=Box((0, 0, first), extent), spans=(across, viewport.spans[1]))
    return Part(viewport.level, spec.layers, Rect(x, y, width, height)), seen


def _in_pyramid(
    shape: SourceShape, spec: RenderSpec, stretches: list[_Stretch]
) -> tuple[int, Halving | None, list[_Stretch]]:
    """The file's level, what is made of it, and the stretches in that."""
    whole = _sides(shape.levels[0])
    # A tile at the edge may be a sliver, which one pixel is too much for.
    telling = [axis for axis in (0, 1) if stretches[axis].pixels > 1] or [0, 1]
    needed = {axis: whole[axis] / stretches[axis].reduction / _SLACK - 1 for axis in telling}
    index = max(
        index
        for index, level in enumerate(shape.levels)
        if not index or all(_sides(level)[axis] >= least for axis, least in needed.items())
    )
    sides = _sides(shape.levels[index])
    if index and (own := _own_texels(stretches, whole, sides)):
        return index, None, own

    stretches = [it.scaled(Fraction(sides[axis], whole[axis])) for axis, it in enumerate(stretches)]
    # As from an image's mips, the filter still reduces at least twice.
    times = int(_SLACK * min(stretches[axis].reduction for axis in telling) / 2).bit_length() - 1
    size = math.prod(sides) * len(spec.layers) * shape.format.element_size
    if times < 1 or size <= _SMALL_LEVEL_BYTES:
        return index, None, stretches
    halved = [it.scaled(Fraction(1, 1 << times)) for it in stretches]
    return index, _halving(spec, times), halved


def _own_texels(
    stretches: list[_Stretch], whole: tuple[int, int], sides: tuple[int, int]
) -> list[_Stretch] | None:
    """For a picture at the very scale of a level that halves, whichever way its sizes round."""
    step = 1 << max(0, round(math.log2(max(whole) / max(sides))))
    if any(abs(side * step - full) >= step for side, full in zip(sides, whole, strict=True)):
        return None
    across, down = (it.one_to_one(full, step) for it, full in zip(stretches, whole, strict=True))
    return [across, down] if across and down else None


def _halving(spec: RenderSpec, times: int) -> Halving:
    image, filter = spec.image, spec.filter
    # A channel that is shown alone is not weighted by another.
    alpha = Alpha.DATA if spec.shows_components_apart else image.mip_alpha
    return Halving(times, filter if filter in _KEPT_BY_HALVING else Filter.BOX, alpha, image.nodata)


def _sides(level: SourceLevel) -> tuple[int, int]:
    return level.width, level.height
