"""Makes an 8-bit picture to look at, of any image."""

from dataclasses import replace

from blitd.model.batch import Use
from blitd.model.choices import Alpha, Container, Transfer
from blitd.model.errors import invalid
from blitd.model.formats import FORMATS, Format
from blitd.model.image import Image
from blitd.model.limits import Limits
from blitd.model.operations import Tone
from blitd.model.output import Output
from blitd.model.requests.blits import BlitOptions
from blitd.model.requests.renders import RenderQuery
from blitd.plan.builder import Plan
from blitd.plan.channels import component_alone, white
from blitd.plan.conversion import plan_conversion
from blitd.plan.fit import unoriented
from blitd.plan.framing import frame_of, turned
from blitd.plan.pictures import LONGEST_SIDE, check_picture_size, output_picture
from blitd.plan.rendering import Rendering
from blitd.plan.selection import Selection
from blitd.plan.shading import needs_shading, plan_shading
from blitd.plan.spans import resample_spans

RENDERED = (Container.PNG, Container.JPG, Container.JPEG, Container.WEBP, Container.AVIF)


def plan_render(
    plan: Plan, image: Image, query: RenderQuery, container: Container, limits: Limits
) -> Output:
    return plan_rendering(plan, rendering_of(image, query, container, limits))


def rendering_of(
    image: Image, query: RenderQuery, container: Container, limits: Limits
) -> Rendering:
    check_rendered(container)
    frame = frame_of(image, query, LONGEST_SIDE[container])
    width, height = turned(frame.size, query.rotate)
    check_picture_size(container, width, height)
    limits.check("max_pixels", width * height, f"the pixels of a {width}×{height} picture")
    return Rendering(image, frame, query, container)


def check_rendered(container: Container) -> None:
    if container not in RENDERED:
        raise invalid(None, f"a render is png, jpg, webp or avif, not {container}")


def plan_rendering(plan: Plan, rendering: Rendering) -> Output:
    query, frame, container = rendering.query, rendering.frame, rendering.container
    source, swizzle = _source(plan, rendering)
    format = source.image.format

    is_jpeg = container in (Container.JPG, Container.JPEG)
    sees_through = format.has_alpha or format.is_float or query.nodata is not None
    background = query.background or ("#ffffff" if is_jpeg and sees_through else None)
    if is_jpeg and background:
        background = background[: 7 if isinstance(background, str) else 3]
    has_color = swizzle[0] != swizzle[1] or query.colormap or query.background
    order = "rgb" if has_color and rendering.tone is Tone.COLOR else "r"
    shown = FORMATS[f"{order}{'a' if sees_through and not is_jpeg else ''}_unorm8"]
    target, output = output_picture(plan, container, shown, *turned(frame.size, query.rotate))
    transfer = Transfer.DATA if source.image.transfer is Transfer.DATA else Transfer.SRGB
    # The kernels read the source upright, and turn it by how they step through the picture.
    target = Selection(
        replace(target.image, transfer=transfer, alpha=Alpha.STRAIGHT),
        unoriented(target.texels, query.flip, query.rotate),
    )
    options = BlitOptions(
        background=background, swizzle=swizzle, scale=_full_range(format), nodata=query.nodata
    )
    if needs_shading(rendering):
        plan_shading(plan, rendering, source, target, options)
    else:
        filter = rendering.filter
        direct = plan_conversion(source.image, target.image, options, filter, clear_missing=True)
        resample_spans(plan, source.texels, frame.spans, target.texels, filter, direct)
    return replace(output, quality=None if container is Container.PNG else query.quality)


def _source(plan: Plan, rendering: Rendering) -> tuple[Selection, str]:
    """The plane to show, and the swizzle that makes a colour of its texels."""
    image, frame, components = rendering.image, rendering.frame, rendering.components
    texels, stores = frame.texels(image), image.format.order.stores
    plan.use(Use.READ, texels.region)
    source = Selection(image, frame.plane(texels))
    if rendering.query.channel is None and len(stores) > 1:
        return source, {"ra": "rrra", "rg": "rg0a"}.get(stores, "rgba")
    if image.format.type.packed_bits:
        return source, stores[components[0]] * 3 + "a"
    return component_alone(source, components[0]), "rrra"


def _full_range(format: Format) -> list[float] | None:
    """The scale at which an integer format's greatest value is white, or opaque."""
    return [1 / white(format)] * (4 if format.has_alpha else 3) if format.is_integer else None
