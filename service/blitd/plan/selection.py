"""A checked box of one level of an image."""

from collections.abc import Sequence
from typing import NamedTuple

from blitd.model.geometry import resolve_box
from blitd.model.image import Image
from blitd.model.regions import Texels
from blitd.model.requests.fields import BoxRequest


class Selection(NamedTuple):
    image: Image
    texels: Texels


def select(image: Image, box: BoxRequest, extent: Sequence[int] | None = None) -> Selection:
    """`extent` takes the place of the box's own."""
    level = image.texels(box.level)
    return Selection(image, level.crop(resolve_box(box.origin, extent or box.extent, level.extent)))


def select_level(image: Image, level: int = 0) -> Selection:
    return Selection(image, image.texels(level))
