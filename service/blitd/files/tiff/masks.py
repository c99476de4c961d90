"""Makes alpha of the pages that say which of an image's texels are valid."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from blitd.files.color.light import pieces
from blitd.files.orientation import upright
from blitd.files.tiff.directories import Directories
from blitd.files.tiff.page import Page
from blitd.files.tiff.samples import read_samples
from blitd.model.choices import Alpha, Transfer
from blitd.model.errors import invalid
from blitd.model.files.file_shape import FileShape
from blitd.model.files.texture_codes import srgb_twin
from blitd.model.images.formats import FORMATS


def find_masks(directories: Directories, pages: list[Page], image: list[Page]) -> dict[int, Page]:
    """By their pages' indices. A mask comes before the next full page, or lies below its own."""
    masks, owners, owner = {}, {page.index: page for page in image}, None
    for page in pages:
        if not (page.is_mask or page.is_reduced):
            owner = owners.get(page.index)
        if owner is None:
            continue
        for mask in directories.below(page) if page is owner else [page]:
            if is_mask_of(mask, owner):
                masks[owner.index] = mask
    return masks


def is_mask_of(mask: Page, page: Page) -> bool:
    has_its_size = (mask.width, mask.height, mask.samples) == (page.width, page.height, 1)
    return mask.is_mask and has_its_size and mask.bits <= 8


def has_room_for_alpha(shape: FileShape) -> bool:
    return not (shape.format.components == 2 or shape.extent[2] > 1 or shape.opaque)


def masked_shape(shape: FileShape) -> FileShape:
    format = shape.format
    if not has_room_for_alpha(shape):
        raise invalid("mask", "the TIFF file's bands leave no channel for its mask")
    format = FORMATS[f"rgba_{format.type.name}"]
    alpha = Alpha.STRAIGHT if shape.alpha is Alpha.DATA else shape.alpha
    format = srgb_twin(format) if shape.transfer is Transfer.SRGB else format
    return shape.model_copy(update={"format": format, "alpha": alpha})


def with_alpha(texels: NDArray[Any]) -> NDArray[Any]:
    result = np.empty((*texels.shape[:2], 4), texels.dtype)
    result[..., 3] = 1 if texels.dtype.kind == "f" else np.iinfo(texels.dtype).max
    result[..., : max(3, texels.shape[-1])] = texels
    return result


def masked(texels: NDArray[Any], page: Page, mask: Page | None, alpha: Alpha) -> NDArray[Any]:
    if mask is None:
        return with_alpha(texels)
    return with_mask(texels, upright(read_samples(mask), page.orientation), mask.bits, alpha)


def with_mask(texels: NDArray[Any], codes: NDArray[Any], bits: int, alpha: Alpha) -> NDArray[Any]:
    result = with_alpha(texels)
    weighted = result if alpha is Alpha.PREMULTIPLIED else result[..., 3:]
    for piece in pieces(result):
        with np.errstate(invalid="ignore"):
            values = weighted[piece] * (codes[piece] / ((1 << bits) - 1))
        weighted[piece] = values if texels.dtype.kind == "f" else values.round()
    return result
