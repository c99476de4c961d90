"""Fills an image's levels from its first."""

from blitd.model.choices import Filter
from blitd.model.image import Image
from blitd.model.requests.blits import BlitOptions
from blitd.plan.blit import blit
from blitd.plan.builder import Plan
from blitd.plan.selection import select_level


def build_mipmaps(plan: Plan, image: Image) -> None:
    options = BlitOptions(filter=Filter.BOX)
    for level in range(1, len(image.levels)):
        blit(plan, select_level(image, level - 1), select_level(image, level), options)
