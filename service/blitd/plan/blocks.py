"""Decodes a file's BCn blocks on the device."""

from blitd.model.file_shape import Compressed, in_blocks
from blitd.model.geometry import Geometry, Triple
from blitd.model.image import Image
from blitd.model.operations import Conversion, Step, TextureUnit, Warp
from blitd.model.regions import Texels
from blitd.model.textures import Sampler
from blitd.plan.builder import Plan


def decode_blocks(plan: Plan, memory: str, compressed: Compressed, image: Image) -> None:
    """Each level is a texture of its own, since the blocks' counts are not a mip chain."""
    blocks, offset = compressed.blocks, 0
    steps = Step.NONE if compressed.swizzle == "rgba" else Step.SWIZZLE
    conversion = Conversion(blocks.decoded_as, image.format, steps, compressed.swizzle)
    for level in range(len(image.levels)):
        dst = image.texels(level)
        src = Texels.packed(memory, blocks.stored_as, in_blocks(dst.extent))._replace(offset=offset)
        offset += src.size
        unit = TextureUnit(
            levels=(src,),
            extents=(dst.extent,),
            # Without a filter, layers are as the slices of a volume.
            geometry=Geometry.D3,
            sampler=Sampler(normalized=False),
            format=blocks.decoded_as,
            decodes=False,
            blocks=blocks,
            border=(0, 0, 0, 0),
        )
        plan.add(Warp(unit, dst, None, _mirror(dst.extent, compressed.flipped_axes), conversion))


def _mirror(extent: Triple, axes: tuple[int, ...]) -> tuple[tuple[float, ...], ...]:
    x, y, z = (-1 if axis in axes else 1 for axis in range(3))
    x0, y0, z0 = (size if axis in axes else 0 for axis, size in enumerate(extent))
    return (x, 0, 0, 0, x0), (0, y, 0, 0, y0), (0, 0, z, 0, z0), (0, 0, 0, 0, 1)
