"""Projects and resizes the planes that a picture shows, a strip of the picture at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from math import ceil, prod
from typing import Any, NamedTuple

from blitd.kernels.blits.axes import Span
from blitd.kernels.blits.conversion import Conversion, Step
from blitd.kernels.filters.passes import Reduction
from blitd.model.blits.requests import BlitOptions
from blitd.model.choices import Filter
from blitd.model.filters.requests import ProjectCommand
from blitd.model.images.formats import FORMATS, Format
from blitd.model.images.geometry import MAX_SIDE, Box, Triple, with_axis
from blitd.model.images.image import Image
from blitd.model.images.regions import Texels
from blitd.plan.batches.builder import Plan
from blitd.plan.blits.conversion import plan_conversion
from blitd.plan.filters.project import project
from blitd.plan.filters.sides import conversion_for
from blitd.plan.images.selection import Selection
from blitd.plan.render.channels import white
from blitd.plan.render.spans import resample_spans, within_reach
from blitd.plan.render.spec import RenderSpec
from blitd.plan.render.stack import in_layers

_STRIP_VALUES = 1 << 21
"""Resized values wait for their shading this many at a time."""
_STRIP_PROJECTED = 1 << 24
_NO_OPTIONS = BlitOptions()
_OWN_NODATA = BlitOptions(nodata="image")


class Strip(NamedTuple):
    """Rows of the picture, and what they cover of the planes."""

    dst: Texels
    spans: tuple[Span, Span]


def band_planes(spec: RenderSpec) -> list[Texels]:
    """Each band's whole texels: across the picture, down it, and through what is projected."""
    image, viewport, first = spec.image, spec.viewport, spec.bands[0].layers
    level, stack = image.texels(viewport.level), image.geometry.stack_axis
    box = Box(viewport.box.origin, with_axis(viewport.box.extent, viewport.axis, spec.thickness))
    plane = viewport.plane(in_layers(level, stack, first).crop(box))
    shifts = ((band.layers.start - first.start) * level.strides[stack] for band in spec.bands)
    return [plane._replace(offset=plane.offset + shift) for shift in shifts]


def strips(spec: RenderSpec, target: Texels) -> Iterator[Strip]:
    (width, height), (across, (top, bottom)) = spec.viewport.size, spec.viewport.spans
    rows = _STRIP_VALUES // (width * len(spec.bands))
    if spec.query.project:
        covered = ceil(across[1] - across[0]) * ceil(bottom - top) * len(spec.bands)
        rows = min(rows, _STRIP_PROJECTED * height // covered)
    if rows >= height:
        yield Strip(target, spec.viewport.spans)
        return
    rows, pitch = max(rows, 1), (bottom - top) / height
    for first in range(0, height, rows):
        count = min(rows, height - first)
        down = top + first * pitch, top + (first + count) * pitch
        yield Strip(target.band(1, first, count), (across, down))


def cropped(plane: Texels, strip: Strip) -> Texels:
    """For a picture at the plane's own scale."""
    (left, _), (top, _) = strip.spans
    return plane.crop(Box((int(left), int(top), 0), strip.dst.extent))


def after_projection(spec: RenderSpec, image: Image) -> Image:
    """What the texels of `projected` mean."""
    mode = spec.query.project
    return _combined(image, picks=mode != "mean") if mode else image


def projected(
    plan: Plan, spec: RenderSpec, planes: Sequence[Selection], strip: Strip
) -> tuple[Sequence[Selection], Strip]:
    """Only the part of them that the strip needs."""
    if not (mode := spec.query.project):
        return planes, strip
    part, across = within_reach(
        planes[0].texels, 0, strip.spans[0], strip.dst.extent[0], spec.filter
    )
    part, down = within_reach(part, 1, strip.spans[1], strip.dst.extent[1], spec.filter)
    shift, reduction = part.offset - planes[0].texels.offset, Reduction[mode.upper()]
    images = [after_projection(spec, plane.image) for plane in planes]
    room = _room(plan, "projected", images[0].format, part.extent, len(planes))
    results = [Selection(image, room.band(2, at, 1)) for at, image in enumerate(images)]
    for src, dst in zip(planes, results, strict=True):
        keeps_codes = src.image.format is dst.image.format
        scale = None if keeps_codes else opacity_scale(src.image.format)
        options: dict[str, Any] = {"nodata": "image", "scale": scale}
        command = ProjectCommand.model_construct(**options)
        conversion = marking_gaps(conversion_for(src, dst, command, reduction), dst.image)
        texels = src.texels._replace(offset=src.texels.offset + shift, extent=part.extent)
        project(plan, texels, dst.texels, 2, reduction, conversion)
    x, y = (axis.span or (Fraction(0), Fraction(axis.source)) for axis in (across, down))
    return results, Strip(strip.dst, (x, y))


def resized(
    plan: Plan, spec: RenderSpec, planes: Sequence[Selection], strip: Strip
) -> Sequence[Selection]:
    """Planes of one component at the strip's size, in one format and one memory."""
    if spec.viewport.is_one_to_one and not planes[0].image.format.type.packed_bits:
        return [Selection(image, cropped(texels, strip)) for image, texels in planes]
    filter, results = spec.filter, list(planes)
    done = 0
    for places, src in _runs(planes):
        stored = planes[places[0]].image
        image = _combined(stored, picks=filter is Filter.NEAREST)
        if image is stored:
            conversion = plan_conversion(stored, stored, _NO_OPTIONS, filter)
        else:
            conversion = marking_gaps(plan_conversion(stored, image, _OWN_NODATA, filter), image)
        room = _room(plan, "values", image.format, strip.dst.extent, len(planes))
        resample_spans(plan, src, strip.spans, room.band(2, done, len(places)), filter, conversion)
        first = room.band(2, 0, 1)
        for at, place in enumerate(places, done):
            results[place] = Selection(image, first._replace(offset=at * room.strides[2]))
        done += len(places)
    return results


def opacity_scale(format: Format) -> list[float]:
    """Brings an integer alpha to the range from 0 to 1."""
    return [1, 1, 1, 1 / white(format) if format.is_integer and format.has_alpha else 1]


def as_floats(image: Image) -> Image:
    """What its texels are averaged into. NaN marks those that are missing."""
    format = image.format
    order = ("rgb" if "g" in format.order.stores else "r") + "a" * format.has_alpha
    return replace(image, format=FORMATS[f"{order}_float32"], nodata=None)


def _combined(image: Image, *, picks: bool) -> Image:
    """Texels that are only picked from keep their codes, and so stay exact."""
    return image if picks and not image.format.type.packed_bits else as_floats(image)


def marking_gaps(conversion: Conversion, dst: Image) -> Conversion:
    if conversion.has_nodata and dst.nodata is None:
        return conversion._replace(steps=conversion.steps | Step.MISSING_AS_NAN)
    return conversion


def _room(plan: Plan, purpose: str, format: Format, extent: Triple, count: int) -> Texels:
    extent = extent[0], extent[1], count
    return Texels.packed(
        plan.workspace(purpose, prod(extent) * format.element_size), format, extent
    )


def _runs(planes: Sequence[Selection]) -> Iterator[tuple[list[int], Texels]]:
    """Planes that are alike and evenly spaced are the slices of one box, which takes one launch."""
    offsets = [plane.texels.offset for plane in planes]
    runs: list[list[int]] = []
    for place in sorted(range(len(planes)), key=offsets.__getitem__):
        if runs and _continues(planes, runs[-1], planes[place]):
            runs[-1].append(place)
        else:
            runs.append([place])
    for run in runs:
        texels, step = planes[run[0]].texels, offsets[run[-1]] - offsets[run[0]]
        if step:
            strides = *texels.strides[:2], step // (len(run) - 1)
            texels = texels._replace(extent=(*texels.extent[:2], len(run)), strides=strides)
        yield run, texels


def _continues(planes: Sequence[Selection], run: list[int], plane: Selection) -> bool:
    last = planes[run[-1]]
    step = plane.texels.offset - last.texels.offset
    is_even = len(run) == 1 or step == last.texels.offset - planes[run[-2]].texels.offset
    is_alike = (plane.image.format, plane.image.transfer) == (
        last.image.format,
        last.image.transfer,
    )
    # A row that is longer than any 2D image's is resized in steps of its own.
    return step > 0 and is_even and is_alike and plane.texels.extent[0] <= MAX_SIDE
