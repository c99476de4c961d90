"""Which masks become a source's alpha."""

from collections.abc import Mapping, Sequence

from blitd.files.tiff.masks import has_room_for_alpha, is_mask_of
from blitd.files.tiff.page import P
from blitd.model.files.file_shape import FileShape


def takes_a_mask(shape: FileShape) -> bool:
    """One band of deeper numbers is a measurement, which would lose its looks as RGBA."""
    format = shape.format
    return has_room_for_alpha(shape) and (format.components > 2 or format.type.name == "unorm8")


def masks_of(
    level: Sequence[P], image: Sequence[P], pages: Sequence[P], below: Mapping[int, list[P]]
) -> list[P]:
    """One for each of the level's pages, or none. They must be cut up as those are."""
    masks = []
    for page, full in zip(level, image, strict=True):
        nearby = [*below.get(full.index, ()), *_until_next_image(full, pages)]
        fitting = [it for it in nearby if is_mask_of(it, page) and it.chunking == page.chunking]
        if not fitting:
            return []
        masks.append(fitting[0])
    return masks


def _until_next_image(full: P, pages: Sequence[P]) -> Sequence[P]:
    end = full.index + 1
    while end < len(pages) and (pages[end].is_mask or pages[end].is_reduced):
        end += 1
    return pages[full.index + 1 : end]
