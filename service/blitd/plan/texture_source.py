"""A texture as the source of a command."""

from dataclasses import replace

from blitd.model.choices import Transfer
from blitd.model.geometry import resolve_box
from blitd.model.image import Image
from blitd.model.operations import Conversion, Warp
from blitd.model.regions import Texels
from blitd.model.requests.fields import BoxRequest
from blitd.model.textures import Sampler, Texture
from blitd.plan.builder import Plan
from blitd.plan.selection import Selection, select
from blitd.plan.texture_unit import texture_unit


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
    plain = replace(texture, image=level, sampler=Sampler(normalized=False), srgb=False)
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
