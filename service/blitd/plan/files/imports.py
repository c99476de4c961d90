"""Makes an image of a decoded file."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from blitd.kernels.blits.conversion import Conversion, Step
from blitd.kernels.textures.unit import TextureUnit
from blitd.kernels.textures.warp import Warp
from blitd.model.blits.requests import BlitOptions
from blitd.model.choices import Alpha, Transfer
from blitd.model.errors import BlitError, invalid, within
from blitd.model.files.file_shape import Compressed, FileShape
from blitd.model.images.formats import Format
from blitd.model.images.geometry import Geometry, Triple
from blitd.model.images.image import Image
from blitd.model.images.regions import Texels
from blitd.model.images.requests import ImageShape, ImportOptions
from blitd.model.textures.blocks import extent_in_blocks
from blitd.model.textures.descriptors import Sampler
from blitd.plan.batches.builder import Plan
from blitd.plan.blits.blit import blit
from blitd.plan.blits.mipmaps import build_mipmaps
from blitd.plan.images.descriptors import plan_image
from blitd.plan.images.meaning import as_converted, with_fitting
from blitd.plan.images.selection import select_level


def staged_image(file: FileShape, options: ImportOptions) -> Image:
    """The file's texels as they are decoded, with the meaning that the options give them."""
    transfer = options.transfer or file.transfer
    # Weighting by alpha would change values, which `transfer=data` promises not to do.
    alpha = options.alpha or (Alpha.DATA if options.transfer is Transfer.DATA else file.alpha)
    geometry = file.geometry
    if options.geometry and {options.geometry, geometry} == {Geometry.D3, Geometry.D2_ARRAY}:
        if file.levels > 1:
            detail = f"the file has the mip levels of a {geometry} image, not {options.geometry}"
            raise invalid("geometry", detail)
        geometry = options.geometry
    shape = ImageShape(
        format=file.format if transfer is Transfer.SRGB else file.format.plain,
        geometry=_geometry(geometry, file.format),
        levels=file.levels,
        transfer=transfer,
        alpha=alpha,
        cube=file.cube and geometry is file.geometry,
        **geometry.sizes(file.extent),
    )
    opaque = file.opaque and options.alpha in (None, Alpha.DATA)
    return with_fitting(plan_image(shape, ""), file.nodata, file.axes, opaque)


def place_staged(plan: Plan, file: FileShape, staged: Image, memory: str) -> Image:
    """The image of what a decoder has sent to `memory`."""
    if file.compressed is None:
        return replace(staged, memory=memory)
    decoded = replace(staged, memory=plan.temp(staged.size))
    decode_blocks(plan, memory, file.compressed, decoded)
    return decoded


def imported_image(staged: Image, options: ImportOptions, memory: str) -> Image:
    if not (options.format or options.geometry or options.levels):
        return replace(staged, memory=memory)
    format = options.format or staged.format
    follows_format = format.is_srgb or format.is_integer or format.is_depth
    geometry = options.geometry or _geometry(staged.geometry, format)
    shape = ImageShape(
        format=format,
        geometry=geometry,
        levels=options.levels or len(staged.levels),
        transfer=None if follows_format else staged.transfer,
        alpha=staged.alpha,
        cube=staged.cube and geometry.layer_axis == 2,
        **staged.geometry.sizes(staged.extent),
    )
    return as_converted(plan_image(shape, memory), staged)


def plan_import(plan: Plan, staged: Image, image: Image) -> None:
    options = BlitOptions(scale=_code_scale(staged.format, image.format))
    authored = min(len(staged.levels), len(image.levels))
    for level in range(authored):
        blit(plan, select_level(staged, level), select_level(image, level), options)
    build_mipmaps(plan, replace(image, levels=image.levels[authored - 1 :]))


def plan_input(plan: Plan, file: FileShape, options: ImportOptions, memory: str) -> Image:
    """A file part as a temp, which is the staged memory itself unless it must be converted."""
    staged = place_staged(plan, file, staged_image(file, options), memory)
    image = imported_image(staged, options, staged.memory)
    if image != staged:
        image = replace(image, memory=plan.temp(image.size))
        plan_import(plan, staged, image)
    return image


@contextmanager
def in_part(name: str) -> Iterator[None]:
    """Errors from the block name this file part."""
    try:
        with within(f"inputs.{name}"):
            yield
    except BlitError as error:
        error.detail = f"part {name!r:.80}: {error.detail}"
        raise


def _geometry(staged: Geometry, format: Format) -> Geometry:
    plain = staged.removesuffix("_depth")
    return Geometry(f"{plain}_depth" if format.is_depth and staged.dimensions == 2 else plain)


def _code_scale(src: Format, dst: Format) -> list[float] | None:
    """An import has no `scale`, so between normalized and integer formats it keeps the codes."""
    if src.is_normalized and dst.is_integer:
        return [src.greatest_code(channel) for channel in "rgba"]
    if src.is_integer and dst.is_normalized:
        channels = "rgba" if "a" in src.order.stores else "rgb"
        return [1 / dst.greatest_code(channel) for channel in channels]
    return None


def decode_blocks(plan: Plan, memory: str, compressed: Compressed, image: Image) -> None:
    """Each level is a texture of its own, since the blocks' counts are not a mip chain."""
    blocks, offset = compressed.blocks, 0
    steps = Step.NONE if compressed.swizzle == "rgba" else Step.SWIZZLE
    conversion = Conversion(blocks.decoded_as, image.format, steps, compressed.swizzle)
    for level in range(len(image.levels)):
        dst = image.texels(level)
        extent = extent_in_blocks(dst.extent)
        src = Texels.packed(memory, blocks.stored_as, extent)._replace(offset=offset)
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
