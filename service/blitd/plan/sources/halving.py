"""The levels that a file lacks, each tile of which is made from four of the level before.

Halving rounds up, and pairs the texels from the top left. So texel i of a level that was halved n
times stands for the file's texels from i·2ⁿ on, and no odd size makes it drift.
"""

from dataclasses import replace

from blitd.model.blits.requests import BlitOptions
from blitd.model.choices import Container
from blitd.model.files.output import Output
from blitd.model.images.geometry import Triple
from blitd.model.sources.source import SourceShape
from blitd.plan.batches.builder import Plan
from blitd.plan.blits.blit import blit
from blitd.plan.images.selection import select_level
from blitd.plan.sources.described import part_of, stand_in
from blitd.plan.sources.parts import Halving, Part, Rect

_LONGEST_TILE = 16384


def bounds_of(shape: SourceShape, part: Part) -> Rect:
    """All of the level that the part lies in."""
    level, times = shape.levels[part.level], part.halving.times if part.halving else 0
    return Rect(0, 0, -(-level.width >> times), -(-level.height >> times))


def made_tile_size(shape: SourceShape, level: int, layers: int = 1) -> tuple[int, int]:
    """The four that make one take about 4 MiB. Of a file in strips they are strips too, or each
    strip would be decoded again for every tile along it. Those of more layers divide the others."""
    own, halvings = shape.levels[level], ((layers - 1).bit_length() + 1) // 2
    side = 512 if shape.format.element_size <= 4 else 256
    if own.tile_width < own.width:
        return side >> halvings, side >> halvings
    width = min(max(side, 1 << (own.width // 2).bit_length()), _LONGEST_TILE)
    return width, max(1, (side >> halvings) ** 2 // width)


def before_halving(tile: Part) -> Part:
    """What a made tile is made of."""
    assert tile.halving
    times = tile.halving.times - 1
    halving = tile.halving._replace(times=times) if times else None
    return tile._replace(rect=tile.rect.enlarged(2), halving=halving)


def in_file(shape: SourceShape, part: Part) -> Rect:
    """What must be read of the file's level, if nothing is cached."""
    rect = part.rect
    if part.halving:
        rect = rect.snapped(*made_tile_size(shape, part.level)).enlarged(1 << part.halving.times)
    return nearest_inside(rect, bounds_of(shape, part._replace(halving=None)))


def nearest_inside(rect: Rect, bounds: Rect) -> Rect:
    """Of a rect that begins past the end, that is the last row or column."""
    x, y = min(rect.x, bounds.width - 1), min(rect.y, bounds.height - 1)
    return Rect.between(x, y, min(rect.right, bounds.width), min(rect.bottom, bounds.height))


def plan_halving(
    plan: Plan, shape: SourceShape, halving: Halving, memory: str, to: Triple
) -> Output:
    """`memory` has twice the width and the height."""
    whole, (width, height, layers) = replace(stand_in(shape), alpha=halving.alpha), to
    output = Output(Container.RAW, (layers, height, width * shape.format.element_size))
    src = part_of(whole, memory, (2 * width, 2 * height, layers))
    dst = part_of(whole, plan.output(output.size), to)
    options = BlitOptions(filter=halving.filter, nodata=halving.nodata)
    blit(plan, select_level(src), select_level(dst), options)
    return output
