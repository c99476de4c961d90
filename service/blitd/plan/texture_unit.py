"""A texture as the kernels take it."""

from blitd.model.operations import TextureUnit
from blitd.model.regions import Region
from blitd.model.textures import Texture
from blitd.plan.builder import Plan


def texture_unit(plan: Plan, texture: Texture, dst: Region | None = None) -> TextureUnit:
    """Reads all the levels, before anything is written to `dst`."""
    numbers = range(len(texture.image.levels))
    levels = plan.read_texels_first([texture.image.texels(level) for level in numbers], dst)
    return TextureUnit(
        tuple(levels),
        tuple(texture.extent(level) for level in numbers),
        texture.image.geometry,
        texture.sampler,
        texture.read_format,
        texture.decodes,
        texture.blocks,
        texture.sampler.border_color or (0, 0, 0, texture.format.order.border_alpha),
    )
