"""The command `encode`."""

from blitd.kernels.encoders.encode import Encode
from blitd.model.errors import BlitError, Code
from blitd.model.images.formats import FORMATS, Format, Number
from blitd.model.images.image import Image
from blitd.model.images.regions import Texels
from blitd.model.textures.blocks import Blocks, extent_in_blocks
from blitd.model.textures.encoding import Effort, EncodeCommand
from blitd.plan.batches.builder import Plan
from blitd.plan.batches.scope import Scope
from blitd.plan.filters.sides import check_extent, select_sides


def plan_encode(plan: Plan, scope: Scope, command: EncodeCommand) -> None:
    src, dst = select_sides(plan, scope, command)
    blocks = command.compression
    check_encodable(src.image, blocks)
    if dst.image.format is not blocks.stored_as:
        detail = f"{blocks} blocks are {blocks.stored_as} texels, not {dst.image.format}"
        raise BlitError(Code.FORMAT_MISMATCH, detail, "dst.image")
    check_extent(dst, extent_in_blocks(src.texels.extent), "that of src in blocks of 4×4")
    encode(plan, src.texels, dst.texels, blocks, command.effort)


def check_encodable(image: Image, blocks: Blocks) -> None:
    format = image.format
    if image.geometry.dimensions < 2:
        detail = f"blocks are 4×4 texels, which a {image.geometry} image has no room for"
    elif format.is_integer:
        detail = (
            f"{blocks} holds no integers, as {format} does: view them in a normalized format, "
            "or blit them to one with a scale"
        )
    elif format.type.number is Number.SNORM and not blocks.is_signed:
        detail = f"{blocks} would lose the negative values of {format}: choose a signed compression"
    else:
        return
    raise BlitError(Code.FORMAT_MISMATCH, detail, "compression")


def encode(plan: Plan, source: Texels, target: Texels, blocks: Blocks, effort: Effort) -> None:
    """The source has passed `check_encodable`, and the target has a texel for each block."""
    source = source._replace(format=_read_for(source.format, blocks))
    plan.add(Encode(source, target, blocks, effort))


def _read_for(format: Format, blocks: Blocks) -> Format:
    """BC4 and BC5 have no alpha, so one that is stored in their channels' place takes it."""
    order = {("a", "r"): "r", ("ra", "rg"): "rg"}.get(
        (format.order.stores, blocks.decoded_as.order.stores)
    )
    return FORMATS[f"{order}_{format.type.name}"] if order else format
