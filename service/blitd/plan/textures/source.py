"""A texture as the source of a command."""

from collections.abc import Sequence
from dataclasses import replace

from blitd.kernels.blits.conversion import Conversion
from blitd.kernels.textures.unit import TextureUnit
from blitd.kernels.textures.warp import Warp
from blitd.model.batches.requests import ImageSide
from blitd.model.choices import Transfer
from blitd.model.errors import BlitError, Code, within
from blitd.model.fields import BoxRequest
from blitd.model.images.geometry import resolve_box
from blitd.model.images.image import Image
from blitd.model.images.regions import Region, Texels
from blitd.model.textures.descriptors import Sampler, Texture
from blitd.model.textures.requests import TextureSide
from blitd.plan.batches.builder import Plan
from blitd.plan.batches.scope import Scope
from blitd.plan.images.selection import Selection, select
from blitd.plan.textures.descriptors import resolve_texture


def select_stored(
    scope: Scope, side: ImageSide | TextureSide, field: str, extent: Sequence[int] | None = None
) -> Selection:
    """As `Scope.read`, but a texture may stand for the texels beneath it."""
    if isinstance(side, ImageSide) and not scope.is_texture(side.image):
        return scope.read(side, field, extent)
    with within(field):
        texture = resolve_texture(scope, side.image, "image")
        if texture.blocks:
            detail = f"the texels of a {texture.blocks} view are not stored; a blit decodes them"
            raise BlitError(Code.FORMAT_MISMATCH, detail, "image")
        return select(texture.image, side, extent)


def as_images(texture: Texture, dst: Image) -> tuple[Image, Image]:
    """Source and destination, with transfers under which the texture's explicit `srgb` wins."""
    if texture.decodes:
        transfer = Transfer.SRGB
    elif texture.image.transfer is Transfer.SRGB or texture.reads_integers:
        transfer = Transfer.DATA
    else:
        transfer = texture.image.transfer
    if texture.srgb and dst.transfer is Transfer.DATA:
        dst = replace(dst, transfer=Transfer.LINEAR)
    return replace(texture.image, format=texture.read_format, transfer=transfer), dst


def texture_texels(plan: Plan, texture: Texture, box: BoxRequest) -> Texels:
    """A box of the texture in the format that `as_images` gives. Blocks are decoded for it."""
    if texture.blocks is None:
        return select(replace(texture.image, format=texture.read_format), box).texels
    origin, extent = resolve_box(box.origin, box.extent, texture.extent(box.level))
    decoded = Texels.packed("", texture.format, extent)
    decoded = decoded._replace(memory=plan.workspace("decoded", decoded.size))
    level = replace(texture.image, levels=(texture.image.levels[box.level],))
    plain = replace(texture, image=level, sampler=Sampler(normalized=False), srgb=False, cube=False)
    # Texel centres are at +0.5, but a layer's coordinate is its whole number.
    shift = origin[2] - (0.5 if level.geometry.layer_axis else 0)
    rows = ((1, 0, 0, 0, origin[0]), (0, 1, 0, 0, origin[1]), (0, 0, 1, 0, shift), (0, 0, 0, 0, 1))
    plan.add(
        Warp(
            texture_unit(plan, plain),
            decoded,
            None,
            rows,
            Conversion(texture.format, texture.format),
        )
    )
    return decoded


def texture_selection(
    plan: Plan, texture: Texture, box: BoxRequest, dst: Selection
) -> tuple[Selection, Selection]:
    src_image, dst_image = as_images(texture, dst.image)
    return Selection(src_image, texture_texels(plan, texture, box)), dst._replace(image=dst_image)


def texture_unit(
    plan: Plan, texture: Texture, dst: Region | None = None, purpose: str = "overlap"
) -> TextureUnit:
    """Reads all the levels, before anything is written to `dst`."""
    numbers = range(len(texture.image.levels))
    levels = plan.read_texels_first(
        [texture.image.texels(level) for level in numbers], dst, purpose
    )
    return TextureUnit(
        tuple(levels),
        tuple(texture.extent(level) for level in numbers),
        texture.image.geometry,
        texture.sampler,
        texture.read_format,
        texture.decodes,
        texture.blocks,
        texture.sampler.border_color or (0, 0, 0, texture.format.order.border_alpha),
        texture.cube,
    )
