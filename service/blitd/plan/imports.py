"""Makes an image of a decoded file."""

from dataclasses import replace

from blitd.model.choices import Alpha, Transfer
from blitd.model.formats import Format
from blitd.model.geometry import Geometry
from blitd.model.image import Image
from blitd.model.requests.blits import BlitOptions
from blitd.model.requests.images import ImageShape, ImportOptions
from blitd.plan.blit import blit
from blitd.plan.builder import Plan
from blitd.plan.images import plan_image
from blitd.plan.mipmaps import build_mipmaps
from blitd.plan.selection import select_level


def staged_image(decoded: ImageShape, options: ImportOptions, memory: str) -> Image:
    """The file's texels as they were decoded, with the meaning that the options give them."""
    transfer = options.transfer or decoded.transfer
    # Weighting by alpha would change values, which `transfer=data` promises not to do.
    alpha = options.alpha or (Alpha.DATA if options.transfer is Transfer.DATA else decoded.alpha)
    format = decoded.format if transfer is Transfer.SRGB else decoded.format.plain
    changes = {"format": format, "transfer": transfer, "alpha": alpha}
    return plan_image(decoded.model_copy(update=changes), memory)


def imported_image(staged: Image, options: ImportOptions, memory: str) -> Image:
    format = options.format or staged.format
    follows_format = format.is_srgb or format.is_integer or format.is_depth
    shape = ImageShape(
        format=format,
        geometry=options.geometry or _geometry(staged.geometry, format),
        levels=options.levels,
        transfer=None if follows_format else staged.transfer,
        alpha=staged.alpha,
        **staged.geometry.sizes(staged.extent),
    )
    return plan_image(shape, memory)


def plan_import(plan: Plan, staged: Image, image: Image) -> None:
    options = BlitOptions(scale=_code_scale(staged.format, image.format))
    blit(plan, select_level(staged), select_level(image), options)
    build_mipmaps(plan, image)


def plan_input(plan: Plan, staged: Image, options: ImportOptions) -> Image:
    """A file part as a temp, which is the staged memory itself unless it must be converted."""
    image = imported_image(staged, options, staged.memory)
    if image != staged:
        image = replace(image, memory=plan.temp(image.size))
        plan_import(plan, staged, image)
    return image


def _geometry(staged: Geometry, format: Format) -> Geometry:
    return Geometry(f"{staged}_depth") if format.is_depth and staged.dimensions == 2 else staged


def _code_scale(src: Format, dst: Format) -> list[float] | None:
    """An import has no `scale`, so between normalized and integer formats it keeps the codes."""
    if src.is_normalized and dst.is_integer:
        return [src.code_range()[1]] * 4
    if src.is_integer and dst.is_normalized:
        factor = 1 / dst.code_range()[1]
        return [factor] * (4 if "a" in src.order.stores else 3)
    return None
