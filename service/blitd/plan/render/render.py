"""Makes an 8-bit picture to look at, of any image."""

import math
import struct
from dataclasses import replace

from blitd.kernels.blits.copy import Fill
from blitd.kernels.render.bands import FormulaCode
from blitd.kernels.render.shade import Tone
from blitd.model.blits.requests import BlitOptions
from blitd.model.choices import Alpha, Container, Transfer
from blitd.model.errors import invalid
from blitd.model.files.file_types import RENDERED, WRITERS, one_of
from blitd.model.files.output import Output
from blitd.model.images.formats import FORMATS, Format
from blitd.model.images.geometry import Box
from blitd.model.images.image import Image
from blitd.model.images.regions import Texels
from blitd.model.limits import Limits
from blitd.model.render.requests import RenderQuery
from blitd.plan.batches.builder import Plan
from blitd.plan.blits.colors import color_as_stored, stored_bits
from blitd.plan.blits.conversion import plan_conversion
from blitd.plan.blits.fit import unoriented
from blitd.plan.files.pictures import check_picture_size, output_picture
from blitd.plan.images.selection import Selection
from blitd.plan.render.channels import component_alone, white, without_alpha
from blitd.plan.render.composite import (
    FLOAT,
    formula_code,
    plan_composite,
    plan_expression,
    plan_values,
)
from blitd.plan.render.planes import band_planes
from blitd.plan.render.shading import needs_shading, plan_shading
from blitd.plan.render.spans import resample_spans
from blitd.plan.render.spec import RenderSpec, cropped_spec
from blitd.plan.render.viewport import Size, turned

_SWIZZLES = {"r": "rrra", "ra": "rrra", "rg": "rg0a"}
_NAN = struct.pack("<f", math.nan)


def render_spec(
    image: Image, query: RenderQuery, container: Container, limits: Limits
) -> RenderSpec:
    check_rendered(container)
    spec = cropped_spec(image, query, container, WRITERS[container].longest_side)
    width, height = turned(spec.viewport.size, query.rotate)
    check_picture_size(container, width, height)
    limits.check("max_pixels", width * height, f"the pixels of a {width}×{height} picture")
    return spec


def check_rendered(container: Container) -> None:
    if not WRITERS[container].is_rendered:
        raise invalid(None, f"a render is {one_of(RENDERED)}, not {container}")


def plan_picture(plan: Plan, spec: RenderSpec) -> Output:
    """Automatic windows that the spec still has are measured first, into the batch's report."""
    query, first = spec.query, len(plan.batch.operations)
    formula = None if query.expression is None else formula_code(query.expression, plan.limits)
    is_bounded = query.project or query.band or formula
    what = "the texels that the picture reads"
    if is_bounded:
        # Before the strips are planned, of which there could be very many.
        plan.limits.check("max_command_work", _least_work(spec), what)
    plan_output = _plan_array if spec.container is Container.NPY else _plan_colors
    output = plan_output(plan, spec, formula)
    if is_bounded:
        plan.check_work(first, what)
    return output


def _least_work(spec: RenderSpec) -> int:
    covered = math.prod(int(end - begin) for begin, end in spec.viewport.spans)
    projected = covered * spec.thickness if spec.query.project else 0
    return len(spec.bands) * (projected + math.prod(spec.viewport.size))


def _plan_array(plan: Plan, spec: RenderSpec, formula: FormulaCode | None) -> Output:
    width, height = spec.frame or spec.viewport.size
    count = formula.width if formula else len(spec.bands)
    output = Output(Container.NPY, (height, width, count), FLOAT.type.dtype)
    frame = Texels.packed(plan.output(output.size), FLOAT, (width, height, 1), count * len(_NAN))
    plan_values(plan, spec, formula, _top_left(frame, spec.viewport.size))
    _pad(plan, frame, spec.viewport.size, _NAN)
    return output


def _plan_colors(plan: Plan, spec: RenderSpec, formula: FormulaCode | None) -> Output:
    query = spec.query
    if formula:
        swizzle = _SWIZZLES.get("rgba"[: formula.width], "rgba")
        target, options, output = _canvas(plan, spec, spec.image.transfer, swizzle, has_gaps=True)
        plan_expression(plan, spec, formula, target, options)
    elif query.band:
        has_gaps = spec.image.format.is_float or spec.image.nodata is not None
        target, options, output = _canvas(
            plan, spec, spec.image.transfer, "rgba", has_gaps=has_gaps
        )
        plan_composite(plan, spec, target, options)
    else:
        image, texels = source = _source(spec)
        swizzle = _SWIZZLES.get(image.format.order.stores, "rgba")
        swizzle = swizzle if spec.bands[0].component is None else "rrra"
        target, options, output = _canvas(
            plan, spec, image.transfer, swizzle, has_gaps=_sees_through(image)
        )
        if needs_shading(spec):
            plan_shading(plan, spec, source, target, options)
        else:
            filter, scaled = (
                spec.filter,
                options.model_copy(update={"scale": _full_range(image.format)}),
            )
            direct = plan_conversion(image, target.image, scaled, filter, clear_missing=True)
            resample_spans(plan, texels, spec.viewport.spans, target.texels, filter, direct)
    return output


def _canvas(
    plan: Plan, spec: RenderSpec, transfer: Transfer, swizzle: str, *, has_gaps: bool
) -> tuple[Selection, BlitOptions, Output]:
    """Where the picture is drawn, and the options of a blit that would draw it."""
    query, writer = spec.query, WRITERS[spec.container]
    size = turned(spec.viewport.size, query.rotate)
    is_padded = spec.frame not in (None, size)
    is_opaque = not writer.has_alpha
    background = query.background or ("#ffffff" if is_opaque and has_gaps else None)
    if is_opaque and background:
        background = background[: 7 if isinstance(background, str) else 3]
    has_color = swizzle[0] != swizzle[1] or query.colormap or query.background
    order = "rgb" if has_color and spec.tone is Tone.COLOR else "r"
    shown = FORMATS[f"{order}{'a' if (has_gaps or is_padded) and not is_opaque else ''}_unorm8"]
    (image, frame), output = output_picture(plan, spec.container, shown, *(spec.frame or size))
    transfer = Transfer.DATA if transfer is Transfer.DATA else Transfer.SRGB
    image = replace(image, transfer=transfer, alpha=Alpha.STRAIGHT)
    # Otherwise the padding stays as the output begins, which is transparent.
    if is_padded and is_opaque:
        color = color_as_stored(background or "#ffffff", image, "background")
        _pad(
            plan, frame, size, bytes(stored_bits(shown, 0, 255 * it) for it in color[: len(order)])
        )
    # The kernels read the source upright, and turn it by how they step through the picture.
    target = Selection(image, unoriented(_top_left(frame, size), query.flip, query.rotate))
    options = BlitOptions(background=background, swizzle=swizzle, nodata="image")
    return target, options, replace(output, quality=query.quality if writer.has_quality else None)


def _sees_through(image: Image) -> bool:
    return image.format.has_alpha or image.format.is_float or image.nodata is not None


def _top_left(frame: Texels, size: Size) -> Texels:
    return frame._replace(extent=(*size, 1))


def _pad(plan: Plan, frame: Texels, size: Size, pattern: bytes) -> None:
    (width, height), (whole_width, whole_height, _) = size, frame.extent
    right = Box((width, 0, 0), (whole_width - width, height, 1))
    below = Box((0, height, 0), (whole_width, whole_height - height, 1))
    for margin in right, below:
        if all(margin.extent):
            plan.add(Fill(frame.region_of(margin), pattern, b"\xff" * len(pattern)))


def _source(spec: RenderSpec) -> Selection:
    [plane], [band] = band_planes(spec), spec.bands
    source = Selection(spec.image, plane)
    if band.component is not None:
        return component_alone(source, band.component)
    return without_alpha(source) if spec.image.opaque else source


def _full_range(format: Format) -> list[float] | None:
    """The scale at which an integer format's greatest value is white, or opaque."""
    return [1 / white(format)] * (4 if format.has_alpha else 3) if format.is_integer else None
