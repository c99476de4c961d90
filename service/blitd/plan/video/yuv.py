"""A whole shared surface as a side of a blit."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from blitd.kernels.video.yuv import Yuv
from blitd.model.blits.requests import BlitOptions, FrameSide
from blitd.model.choices import Blend, Transfer
from blitd.model.errors import within
from blitd.model.images.formats import FORMATS, Format, Order, format_of
from blitd.model.images.geometry import Box, Geometry, resolve_box
from blitd.model.images.image import Image
from blitd.model.images.layout import lay_out_level
from blitd.model.images.regions import Texels
from blitd.model.video.frames import YUV_PLACES, SharedSurface
from blitd.plan.batches.builder import Plan
from blitd.plan.batches.scope import Scope
from blitd.plan.blits.fit import rect_in
from blitd.plan.images.selection import Selection, select_level

# A plane's image has plain channels. As a whole surface, X is opaque and L is grey.
_MEANINGS = {
    "L8": Order("luminance", "r", "rrr1", ()),
    "L16": Order("luminance", "r", "rrr1", ()),
    "A8L8": Order("luminance", "ra", "rrra", ()),
    "X8B8G8R8": Order("rgbx", "rgba", "rgb1", ()),
    "X8R8G8B8": Order("bgrx", "bgra", "rgb1", ()),
}
_NO_OPTIONS = BlitOptions()
_NARROW = ("rgb_unorm8", "rgba_unorm8")


class YuvBox(NamedTuple):
    """A checked box of a YUV surface."""

    surface: SharedSurface
    box: Box


def select_frame(scope: Scope, side: FrameSide, field: str) -> Selection | YuvBox:
    with within(field):
        surface = scope.get(side.shared_surface, SharedSurface, "shared_surface")
        box = resolve_box(side.origin, side.extent, (surface.width, surface.height, 1))
    if surface.format in YUV_PLACES:
        return YuvBox(surface, box)
    image = surface.planes[0].image
    if order := _MEANINGS.get(surface.format):
        image = replace(image, format=format_of(order, image.format.type))
    return Selection(image, image.texels().crop(box))


def convert_directly(plan: Plan, src: YuvBox, dst: Selection, options: BlitOptions) -> bool:
    """Where a blit is no more than the conversion, it needs no memory in between."""
    is_plain = all(
        value == getattr(options, name) for name, value in _NO_OPTIONS if name != "filter"
    )
    if (
        not is_plain
        or dst.texels.extent != src.box.extent
        or dst.texels.memory == src.surface.memory
        or dst.image.transfer is Transfer.LINEAR
        or dst.image.format.is_integer
        or "b" not in dst.image.format.order.stores
    ):
        return False
    if options.has_fit:
        whole = rect_in(dst.texels, dst.texels)
        plan.placed(whole, whole)
    _convert(plan, src, dst.texels, to_rgb=True)
    return True


def as_rgb(plan: Plan, src: YuvBox, dst: Image | None, options: BlitOptions) -> Selection:
    """The box in working memory, no more precise than `dst` needs, which makes it faster."""
    format = FORMATS["rgb_unorm16"]
    keeps_values = dst and dst.transfer is not Transfer.LINEAR and options.scale is None
    if dst and keeps_values and dst.format.plain.name in _NARROW:
        format = dst.format.plain
    rgb = _working_image(plan, "rgb-from-yuv", format, src.box, dst)
    _convert(plan, src, rgb.texels, to_rgb=True)
    return rgb


def draw_into(
    plan: Plan,
    src: Selection,
    dst: YuvBox,
    options: BlitOptions,
    draw: Callable[[Selection], Texels | None],
) -> None:
    """`draw` is given RGB to blit into. The part that it says it covered then goes to the frame."""
    rgb = _working_image(plan, "rgb-for-yuv", FORMATS["rgb_unorm16"], dst.box, src.image)
    if options.blend is not Blend.REPLACE or not set("rgb") <= set(options.channels):
        _convert(plan, dst, rgb.texels, to_rgb=True)
    if (covered := draw(rgb)) is None:
        return
    across, down, *_ = rect_in(rgb.texels, covered)
    origin = dst.box.origin[0] + across, dst.box.origin[1] + down, 0
    _convert(plan, dst._replace(box=Box(origin, covered.extent)), covered, to_rgb=False)


def _working_image(
    plan: Plan, purpose: str, format: Format, box: Box, other: Image | None
) -> Selection:
    """YUV holds encoded values, so there is a curve only if the other side is linear."""
    level = lay_out_level(format, Geometry.D2, box.extent)
    transfer = Transfer.SRGB if other and other.transfer is Transfer.LINEAR else Transfer.DATA
    memory = plan.workspace(purpose, level.slice_pitch)
    return select_level(Image(memory, format, Geometry.D2, (level,), transfer))


def _convert(plan: Plan, frame: YuvBox, rgb: Texels, *, to_rgb: bool) -> None:
    surface, (x, y, _) = frame.surface, frame.box.origin
    planes = tuple(plane.in_image for plane in surface.planes)
    luma, u, v = (_samples(surface, component) for component in range(3))
    plan.add(Yuv(planes, luma, u, v, surface.matrix, surface.range, (x, y), rgb, to_rgb))


def _samples(surface: SharedSurface, component: int) -> Texels:
    index, first, step = YUV_PLACES[surface.format][component]
    plane = surface.planes[index].image.texels()
    return plane._replace(
        offset=plane.offset + first,
        extent=plane.extent if component else (surface.width, surface.height, 1),
        strides=(step, *plane.strides[1:]),
    )
