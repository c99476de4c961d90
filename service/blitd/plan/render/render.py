"""Makes an 8-bit picture to look at, of any image."""

from dataclasses import replace

from blitd.kernels.render.shade import Tone
from blitd.model.blits.requests import BlitOptions
from blitd.model.choices import Alpha, Container, Transfer
from blitd.model.errors import invalid
from blitd.model.files.file_types import RENDERED, WRITERS, one_of
from blitd.model.files.output import Output
from blitd.model.images.formats import FORMATS, Format
from blitd.model.images.image import Image
from blitd.model.limits import Limits
from blitd.model.render.requests import RenderQuery
from blitd.plan.batches.builder import Plan
from blitd.plan.blits.conversion import plan_conversion
from blitd.plan.blits.fit import unoriented
from blitd.plan.files.pictures import check_picture_size, output_picture
from blitd.plan.images.selection import Selection
from blitd.plan.render.channels import component_alone, white, without_alpha
from blitd.plan.render.shading import needs_shading, plan_shading
from blitd.plan.render.spans import resample_spans
from blitd.plan.render.spec import RenderSpec
from blitd.plan.render.viewport import turned, viewport_of


def plan_render(
    plan: Plan, image: Image, query: RenderQuery, container: Container, limits: Limits
) -> Output:
    return plan_picture(plan, render_spec(image, query, container, limits))


def render_spec(
    image: Image, query: RenderQuery, container: Container, limits: Limits
) -> RenderSpec:
    check_rendered(container)
    viewport = viewport_of(image, query, WRITERS[container].longest_side)
    width, height = turned(viewport.size, query.rotate)
    check_picture_size(container, width, height)
    limits.check("max_pixels", width * height, f"the pixels of a {width}×{height} picture")
    image = image.with_nodata(query.nodata)
    if query.opaque is not None:
        image = replace(image, opaque=query.opaque)
    return RenderSpec(image, viewport, query, container)


def check_rendered(container: Container) -> None:
    if not WRITERS[container].is_rendered:
        raise invalid(None, f"a render is {one_of(RENDERED)}, not {container}")


def plan_picture(plan: Plan, spec: RenderSpec) -> Output:
    query, viewport, container = spec.query, spec.viewport, spec.container
    source, swizzle = _source(spec)
    format, nodata = source.image.format, spec.image.nodata

    writer = WRITERS[container]
    is_opaque = not writer.has_alpha
    sees_through = format.has_alpha or format.is_float or nodata is not None
    background = query.background or ("#ffffff" if is_opaque and sees_through else None)
    if is_opaque and background:
        background = background[: 7 if isinstance(background, str) else 3]
    has_color = swizzle[0] != swizzle[1] or query.colormap or query.background
    order = "rgb" if has_color and spec.tone is Tone.COLOR else "r"
    shown = FORMATS[f"{order}{'a' if sees_through and not is_opaque else ''}_unorm8"]
    target, output = output_picture(plan, container, shown, *turned(viewport.size, query.rotate))
    transfer = Transfer.DATA if source.image.transfer is Transfer.DATA else Transfer.SRGB
    # The kernels read the source upright, and turn it by how they step through the picture.
    target = Selection(
        replace(target.image, transfer=transfer, alpha=Alpha.STRAIGHT),
        unoriented(target.texels, query.flip, query.rotate),
    )
    options = BlitOptions(
        background=background, swizzle=swizzle, scale=_full_range(format), nodata=nodata
    )
    if needs_shading(spec):
        plan_shading(plan, spec, source, target, options)
    else:
        filter = spec.filter
        direct = plan_conversion(source.image, target.image, options, filter, clear_missing=True)
        resample_spans(plan, source.texels, viewport.spans, target.texels, filter, direct)
    return replace(output, quality=query.quality if writer.has_quality else None)


def _source(spec: RenderSpec) -> tuple[Selection, str]:
    """The plane to show, and the swizzle that makes a colour of its texels."""
    image, viewport, components = spec.image, spec.viewport, spec.components
    texels, stores = viewport.texels(image), image.format.order.stores
    source = Selection(image, viewport.plane(texels))
    if image.opaque and spec.query.channel is None:
        source = without_alpha(source)
    if spec.query.channel is None and len(stores) > 1:
        return source, {"ra": "rrra", "rg": "rg0a"}.get(stores, "rgba")
    return component_alone(source, components[0]), "rrra"


def _full_range(format: Format) -> list[float] | None:
    """The scale at which an integer format's greatest value is white, or opaque."""
    return [1 / white(format)] * (4 if format.has_alpha else 3) if format.is_integer else None
