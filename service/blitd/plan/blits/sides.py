"""The `blit` command, whose sides may be images, textures or shared surfaces."""

from blitd.model.batches.requests import ImageSide
from blitd.model.blits.requests import BlitCommand, FrameSide
from blitd.model.errors import within
from blitd.model.images.regions import Texels
from blitd.model.textures.requests import TextureSide
from blitd.plan.batches.builder import Plan
from blitd.plan.batches.scope import Scope
from blitd.plan.blits.blit import blit
from blitd.plan.blits.rects import blit_rects
from blitd.plan.images.selection import Selection
from blitd.plan.textures.descriptors import resolve_texture
from blitd.plan.textures.source import as_images, texture_selection, texture_texels
from blitd.plan.video.yuv import YuvBox, as_rgb, convert_directly, draw_into, select_frame


def plan_blit(plan: Plan, scope: Scope, command: BlitCommand) -> None:
    side, dst = command.src, _select(scope, command.dst, "dst")
    if isinstance(side, TextureSide) or (
        isinstance(side, ImageSide) and scope.is_texture(side.image)
    ):
        src, dst = _from_texture(plan, scope, side, dst)
    elif isinstance(found := _select(scope, side, "src"), Selection):
        src = found
    elif (
        isinstance(dst, Selection)
        and command.rects is None
        and convert_directly(plan, found, dst, command)
    ):
        return
    else:
        src = as_rgb(plan, found, dst.image if isinstance(dst, Selection) else None, command)

    if isinstance(dst, Selection):
        _draw(plan, src, dst, command)
    else:
        draw_into(plan, src, dst, command, lambda rgb: _draw(plan, src, rgb, command))


def _draw(plan: Plan, src: Selection, dst: Selection, command: BlitCommand) -> Texels | None:
    if command.rects is None:
        return blit(plan, src, dst, command)
    return blit_rects(plan, src, dst, command.rects, command)


def _select(scope: Scope, side: ImageSide | FrameSide, field: str) -> Selection | YuvBox:
    if isinstance(side, FrameSide):
        return select_frame(scope, side, field)
    return scope.read(side, field) if field == "src" else scope.select(side, field)


def _from_texture(
    plan: Plan, scope: Scope, side: ImageSide | TextureSide, dst: Selection | YuvBox
) -> tuple[Selection, Selection | YuvBox]:
    with within("src"):
        texture = resolve_texture(scope, side.image, "image")
        if isinstance(dst, Selection):
            return texture_selection(plan, texture, side, dst)
        source, _ = as_images(texture, dst.surface.planes[0].image)
        return Selection(source, texture_texels(plan, texture, side)), dst
