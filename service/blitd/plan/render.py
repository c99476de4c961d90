"""Makes an 8-bit picture to look at, of any image."""

from dataclasses import replace

from blitd.model.choices import Alpha, Container, Fit, Transfer
from blitd.model.errors import BlitError, Code, invalid
from blitd.model.formats import FORMATS, Format
from blitd.model.geometry import Geometry
from blitd.model.image import Image
from blitd.model.limits import Limits
from blitd.model.output import Output
from blitd.model.requests.blits import BlitOptions
from blitd.model.requests.renders import RenderQuery
from blitd.plan.blit import blit
from blitd.plan.builder import Plan
from blitd.plan.fit import largest_inside, scaled
from blitd.plan.pictures import check_picture_size, output_picture
from blitd.plan.selection import Selection, select

RENDERED = (Container.PNG, Container.JPG, Container.JPEG, Container.WEBP)


def plan_render(
    plan: Plan, image: Image, query: RenderQuery, container: Container, limits: Limits
) -> Output:
    if container not in RENDERED:
        raise invalid(None, f"a render is png, jpg or webp, not {container}")
    source = _slice(image, query)
    width, height = _size(source, query)
    check_picture_size(container, width, height)
    limits.check("max_pixels", width * height, f"the pixels of a {width}×{height} picture")

    is_jpeg = container in (Container.JPG, Container.JPEG)
    stores = image.format.order.stores
    sees_through = image.format.has_alpha or image.format.is_float or query.nodata is not None
    background = query.background or ("#ffffff" if is_jpeg and sees_through else None)
    if is_jpeg and background:
        background = background[: 7 if isinstance(background, str) else 3]
    is_grey = len(stores) == 1 or stores == "ra"
    order = "r" if is_grey and query.background is None else "rgb"
    format = FORMATS[f"{order}{'a' if sees_through and not is_jpeg else ''}_unorm8"]
    target, output = output_picture(plan, container, format, width, height)
    transfer = Transfer.DATA if image.transfer is Transfer.DATA else Transfer.SRGB
    options = BlitOptions(
        filter=query.filter,
        flip=query.flip,
        rotate=query.rotate,
        fit=Fit.COVER if query.fit is Fit.COVER else Fit.FILL,
        background=background,
        swizzle=stores[0] * 3 + ("a" if stores == "ra" else "1") if is_grey else "rgba",
        scale=_full_range(image.format),
        nodata=query.nodata,
    )
    target = target._replace(image=replace(target.image, transfer=transfer, alpha=Alpha.STRAIGHT))
    blit(plan, source, target, options, clear_missing=True)
    return replace(output, quality=None if container is Container.PNG else query.quality)


def _slice(image: Image, query: RenderQuery) -> Selection:
    """One plane of the box, as a plain 2D image. The layers of a 1D array are its rows."""
    texels = select(image, query).texels
    if query.slice >= texels.extent[2]:
        detail = f"slice {query.slice} does not exist; the last slice is {texels.extent[2] - 1}"
        raise BlitError(Code.OUT_OF_BOUNDS, detail, "slice")
    return Selection(replace(image, geometry=Geometry.D2), texels.band(2, query.slice, 1))


def _size(source: Selection, query: RenderQuery) -> tuple[int, int]:
    if query.fit is Fit.NONE:
        raise invalid("fit", "a render's fit is contain, cover or fill")
    width, height = source.texels.extent[:2]
    if query.rotate % 180:
        width, height = height, width
    if query.width and query.height:
        frame = query.width, query.height
        return largest_inside((width, height), frame) if query.fit is Fit.CONTAIN else frame
    if query.width:
        return query.width, scaled(height, query.width, width)
    if query.height:
        return scaled(width, query.height, height), query.height
    return width, height


def _full_range(format: Format) -> list[float] | None:
    """The scale at which an integer format's greatest value is white, or opaque."""
    if not format.is_integer:
        return None
    return [1 / format.code_range()[1]] * (4 if format.has_alpha else 3)
