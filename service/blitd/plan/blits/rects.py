"""A blit with `rects`, which takes many parts of one source to a layer each."""

from dataclasses import dataclass
from itertools import chain

import numpy as np

from blitd.kernels.blits.pad import Pad, Padding
from blitd.kernels.blits.rects import Cuts
from blitd.model.batches.launch import Table
from blitd.model.batches.operation import Use
from blitd.model.blits.requests import BlitOptions
from blitd.model.choices import Filter, Fit
from blitd.model.errors import BlitError, Code, invalid
from blitd.model.images.geometry import MAX_SIDE, Box, Geometry
from blitd.model.images.regions import Texels
from blitd.plan.batches.builder import Plan
from blitd.plan.blits.blit import default_filter
from blitd.plan.blits.conversion import plan_conversion
from blitd.plan.blits.cuts import resample_cuts
from blitd.plan.blits.fit import unoriented
from blitd.plan.blits.fit_rects import FittedRects, Floats, Integers, column, fit_rects
from blitd.plan.blits.padding import plan_padding
from blitd.plan.images.selection import Selection

_RECTS_IN_A_TABLE = 1024
"""A device keeps its recent tables whoever made them, so none may be large."""


@dataclass
class _RectCount:
    """Of a whole batch."""

    so_far: int = 0


def blit_rects(
    plan: Plan, src: Selection, dst: Selection, rects: list[list[float]], options: BlitOptions
) -> Texels | None:
    """Gives a box around the texels that it writes, if there are any."""
    count = plan.shared.setdefault(_RectCount, _RectCount())
    count.so_far += len(rects)
    plan.limits.check("max_rects", count.so_far, "the batch's rects", "rects")
    _check_sides(src, dst, len(rects))
    begins, lengths, layers = _as_arrays(rects, src.texels.extent[2])

    # The kernels read the source upright, and turn it by how they step through the destination.
    target = dst.texels.band(2, 0, len(rects))
    frame = unoriented(target, options.flip, options.rotate)
    fitted = fit_rects(begins, lengths, frame, options.fit, is_turned=options.rotate % 180 != 0)
    filter = options.filter or default_filter(src.image, dst.image)
    filter = Filter.NEAREST if fitted.moves_whole_texels else filter
    conversion = plan_conversion(src.image, dst.image, options, filter)
    padding = plan_padding(src.image, dst.image, options)
    if not rects:
        return None
    if options.has_fit:
        plan.placed_lazily(fitted.placements())

    [source] = plan.read_texels_first([src.texels], target.region)
    drawn = fitted if options.pad is None else fitted.inside(source)
    covered = fitted.with_margins() if padding and options.fit is Fit.CONTAIN else fitted
    cuts, fills_layers = _cuts(drawn, source, layers), covered.fills_frame
    with plan.covering(conversion.write if fills_layers else Use.UPDATE, target.region):
        for start in range(0, len(rects), _RECTS_IN_A_TABLE):
            some = cuts.chosen(slice(start, start + _RECTS_IN_A_TABLE))
            resample_cuts(plan, some, source, frame, filter, conversion)
        if padding and (covered.extents != drawn.extents).any():
            _pad_around(plan, padding, target, covered, drawn)
    return target if fills_layers else _box_around(target, covered)


def _check_sides(src: Selection, dst: Selection, count: int) -> None:
    for field, (image, texels) in ("src", src), ("dst", dst):
        if image.geometry is Geometry.D1_ARRAY:
            raise invalid(f"{field}.image", "rects would mix the layers of a 1d_array")
        if (width := texels.extent[0]) > MAX_SIDE:
            detail = f"rects cannot scale a box of {width} texels; the limit is {MAX_SIDE}"
            raise BlitError(Code.SIZE_UNSUPPORTED, detail, f"{field}.extent")
    if count > (layers := dst.texels.extent[2]):
        raise invalid("rects", f"there are {count} rects, but dst's box has layers for {layers}")


def _as_arrays(rects: list[list[float]], source_layers: int) -> tuple[Floats, Floats, Integers]:
    """Where they begin, their sizes, and their layers."""
    if len(lengths := set(map(len, rects))) > 1:
        rects = [[*rect, 0][:5] for rect in rects]
    numbers = np.fromiter(chain.from_iterable(rects), np.float64)
    rows = np.zeros((5, len(rects)))
    columns = max(lengths, default=4)
    rows[:columns] = numbers.reshape(-1, columns).T
    begins, sizes, layers = rows[:2], rows[2:4], rows[4]

    if (is_wrong := (sizes <= 0).any(0)).any():
        index = is_wrong.argmax()
        detail = "a rect's width and height are above 0, not {:g} and {:g}"
        raise invalid(f"rects.{index}", detail.format(*sizes[:, index]))
    whole = layers.astype(np.int64)
    if (is_wrong := layers != whole).any():
        index = is_wrong.argmax()
        raise invalid(f"rects.{index}.4", f"a layer is a whole number, not {layers[index]}")
    if (is_wrong := (whole < 0) | (whole >= source_layers)).any():
        index = is_wrong.argmax()
        detail = f"there is no layer {whole[index]}; the last in src's box is {source_layers - 1}"
        raise BlitError(Code.OUT_OF_BOUNDS, detail, f"rects.{index}.4")
    return begins, sizes, whole


def _cuts(rects: FittedRects, source: Texels, layers: Integers) -> Cuts:
    strides = rects.frame.strides
    return Cuts(
        src_offsets=layers * source.strides[2],
        dst_offsets=np.dot(strides[:2], rects.origins) + np.arange(len(layers)) * strides[2],
        sizes=column(source.extent).repeat(len(layers), 1),
        begins=rects.begins,
        steps=rects.steps,
        extents=rects.extents,
    )


def _pad_around(
    plan: Plan, padding: Padding, target: Texels, outer: FittedRects, inner: FittedRects
) -> None:
    rings = np.hstack([outer.in_destination(), inner.in_destination()]).astype("<u4")
    for start in range(0, len(rings), _RECTS_IN_A_TABLE):
        some = rings[start : start + _RECTS_IN_A_TABLE]
        plan.add(Pad(padding, target.band(2, start, len(some)), Table(some.tobytes())))


def _box_around(target: Texels, rects: FittedRects) -> Texels:
    """They have one corner or one centre, so the widest and the tallest enclose the rest."""
    boxes = rects.in_destination()
    (x, y), (width, height) = boxes[:, :2].min(0).tolist(), boxes[:, 2:].max(0).tolist()
    return target.crop(Box((x, y, 0), (width, height, len(boxes))))
