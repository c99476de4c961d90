"""The `copy` command."""

from dataclasses import replace

from blitd.model.batches.requests import ImageSide
from blitd.model.blits.requests import BlitOptions, BufferSide, CopyCommand, CopySide, CopySource
from blitd.model.choices import Alpha, Transfer
from blitd.model.errors import BlitError, Code, invalid, within
from blitd.model.images.geometry import Triple, resolve_box
from blitd.model.images.image import Image
from blitd.model.images.layout import lay_out_level
from blitd.model.images.regions import Region
from blitd.model.textures.requests import TextureSide
from blitd.plan.batches.builder import Plan
from blitd.plan.batches.scope import Scope
from blitd.plan.blits.blit import blit
from blitd.plan.images.selection import Selection, select
from blitd.plan.textures.source import select_stored


def plan_copy(plan: Plan, scope: Scope, command: CopyCommand) -> None:
    src, dst = command.src, command.dst
    if not command.size and (regions := _plain_regions(scope, src, dst)):
        plan.copy(*regions)
        return
    if command.size and not (isinstance(src, BufferSide) and isinstance(dst, BufferSide)):
        raise invalid("size", "size is for a copy between buffers; an image takes an extent")
    if not isinstance(src, BufferSide):
        if isinstance(dst, ImageSide):
            _between_images(plan, *_select_both(scope, src, dst))
        else:
            source = select_stored(scope, src, "src")
            plan.copy(source.texels.region, _shaped_like(scope, dst, source, "dst"))
    elif isinstance(dst, ImageSide):
        target = scope.select(dst, "dst")
        plan.copy(_shaped_like(scope, src, target, "src"), target.texels.region)
    else:
        span = _span(scope, src, command.size, "src")
        plan.copy(span, _span(scope, dst, span.size, "dst"))


def _plain_regions(scope: Scope, src: CopySource, dst: CopySide) -> tuple[Region, Region] | None:
    """A short way for the copies that come by the thousand. It leaves refusals to the long one."""
    if type(src) is not ImageSide or type(dst) is not ImageSide:
        return None
    ours, theirs = scope.find(src.image), scope.find(dst.image)
    if type(ours) is not Image or type(theirs) is not Image or ours.format is not theirs.format:
        return None
    if dst.extent and dst.extent != src.extent:
        return None
    try:
        source, target = ours.texels(src.level), theirs.texels(dst.level)
        box = resolve_box(src.origin, src.extent, source.extent)
        place = resolve_box(dst.origin, box.extent, target.extent)
    except BlitError:
        return None
    return source.region_of(box), target.region_of(place)


def _select_both(
    scope: Scope, src: ImageSide | TextureSide, dst: ImageSide
) -> tuple[Selection, Selection]:
    """Each axis takes its extent from the side that gives one, else from the source."""
    if src.extent[: len(dst.extent)] != dst.extent[: len(src.extent)]:
        detail = f"a copy cannot scale {src.extent} to {dst.extent}; a blit can"
        raise invalid("dst.extent", detail)
    given = max(src.extent, dst.extent, key=len)
    if not src.extent and given:
        target = scope.select(dst, "dst")
        rest = _rest_of(scope, src)
        given = [*given, *map(min, rest[len(given) :], target.texels.extent[len(given) :])]
    source = select_stored(scope, src, "src", given)
    return source, scope.select(dst, "dst", source.texels.extent)


def _rest_of(scope: Scope, src: ImageSide | TextureSide) -> Triple:
    """From its origin on. To select that would be to read all of a source."""
    if isinstance(src, ImageSide) and not scope.is_texture(src.image):
        with within("src"):
            return select(scope.described(src.image), src).texels.extent
    return select_stored(scope, src, "src").texels.extent


def _between_images(plan: Plan, src: Selection, dst: Selection) -> None:
    ours, theirs = src.image, dst.image
    are_twins = ours.format is not theirs.format
    if are_twins and ours.format.plain is not theirs.format.plain:
        detail = f"a copy needs one format, not {ours.format} and {theirs.format}; a blit converts"
        raise BlitError(Code.FORMAT_MISMATCH, detail, "dst.image")
    if are_twins and {ours.transfer, theirs.transfer} == {Transfer.SRGB, Transfer.LINEAR}:
        # A copy leaves alpha as it is, whatever the two images take it for.
        src = src._replace(image=replace(ours, alpha=Alpha.DATA))
        blit(plan, src, dst, BlitOptions())
    else:
        plan.copy(src.texels.region, dst.texels.region)


def _shaped_like(scope: Scope, side: BufferSide, other: Selection, field: str) -> Region:
    format, geometry = other.image.format, other.image.geometry
    with within(field):
        buffer = scope.buffer(side.buffer)
        level = lay_out_level(
            format, geometry, other.texels.extent, side.offset, side.row_pitch, side.slice_pitch
        )
        region = level.texels(buffer.memory, format, geometry).region
        buffer.check_fits(region, None)
    return region


def _span(scope: Scope, side: BufferSide, size: int | None, field: str) -> Region:
    with within(field):
        if side.row_pitch or side.slice_pitch:
            pitch = "row_pitch" if side.row_pitch else "slice_pitch"
            raise invalid(pitch, "a copy between buffers has no rows, so it takes no pitch")
        return scope.buffer(side.buffer).span(side.offset, size)
