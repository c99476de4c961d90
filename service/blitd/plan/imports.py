"""Makes an image of a decoded file."""

from dataclasses import replace

from blitd.model.choices import Alpha, Transfer
from blitd.model.errors import invalid
from blitd.model.file_shape import FileShape
from blitd.model.formats import Format
from blitd.model.geometry import Geometry
from blitd.model.image import Image
from blitd.model.requests.blits import BlitOptions
from blitd.model.requests.images import ImageShape, ImportOptions
from blitd.plan.blit import blit
from blitd.plan.blocks import decode_blocks
from blitd.plan.builder import Plan
from blitd.plan.images import plan_image
from blitd.plan.mipmaps import build_mipmaps
from blitd.plan.selection import select_level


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
        **geometry.sizes(file.extent),
    )
    return plan_image(shape, "")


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
    shape = ImageShape(
        format=format,
        geometry=options.geometry or _geometry(staged.geometry, format),
        levels=options.levels or len(staged.levels),
        transfer=None if follows_format else staged.transfer,
        alpha=staged.alpha,
        **staged.geometry.sizes(staged.extent),
    )
    return plan_image(shape, memory)


def plan_import(plan: Plan, staged: Image, image: Image) -> None:
    options = BlitOptions(scale=_code_scale(staged.format, image.format))
    authored = min(len(staged.levels), len(image.levels))
    for level in range(authored):
        blit(plan, select_level(staged, level), select_level(image, level), options)
    build_mipmaps(plan, replace(image, levels=image.levels[authored - 1 :]))


def plan_input(plan: Plan, staged: Image, options: ImportOptions) -> Image:
    """A file part as a temp, which is the staged memory itself unless it must be converted."""
    image = imported_image(staged, options, staged.memory)
    if image != staged:
        image = replace(image, memory=plan.temp(image.size))
        plan_import(plan, staged, image)
    return image


def _geometry(staged: Geometry, format: Format) -> Geometry:
    plain = staged.removesuffix("_depth")
    return Geometry(f"{plain}_depth" if format.is_depth and staged.dimensions == 2 else plain)


def _code_scale(src: Format, dst: Format) -> list[float] | None:
    """An import has no `scale`, so between normalized and integer formats it keeps the codes."""
    if src.is_normalized and dst.is_integer:
        return [src.code_range()[1]] * 4
    if src.is_integer and dst.is_normalized:
        factor = 1 / dst.code_range()[1]
        return [factor] * (4 if "a" in src.order.stores else 3)
    return None
