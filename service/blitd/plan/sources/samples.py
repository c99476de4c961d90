"""Chooses the few texels on which a source is measured, by its shape alone."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from blitd.model.images.geometry import resolve_box
from blitd.model.images.image import Image
from blitd.model.limits import Limits
from blitd.model.render.requests import StatsQuery
from blitd.model.sources.estimate import Estimate
from blitd.model.sources.reading import MOST_TILE_BYTES
from blitd.model.sources.source import SourceLevel, SourceShape
from blitd.plan.render.stack import band_texels
from blitd.plan.sources.parts import Part, Rect

_MOST_TEXELS = 1 << 22
_ENOUGH_DETAIL = 1 << 18
"""A coarser level than one with this many texels in a layer would average the extremes away."""
_LEAST_TILES, _MOST_TILES = 16, 256
# Multiples of these fall evenly between 0 and 1, however many are taken.
_STEPS = (math.sqrt(5) - 1) / 2, math.sqrt(2) - 1


class Sample(NamedTuple):
    parts: tuple[Part, ...]
    estimate: Estimate | None
    """None if these are the very texels that were asked about."""


def part_measured(image: Image, query: StatsQuery) -> Part:
    """`image` is a source's stand-in."""
    level = image.texels(query.level)
    box = resolve_box(query.origin, query.extent, level.extent)
    pitch, layers = level.strides[2], list[int]()
    for piece in band_texels(image, query.level, box, query.c):
        first, step = piece.offset // pitch, piece.strides[2] // pitch
        layers += range(first, first + step * piece.extent[2], step)
    return Part(query.level, tuple(sorted(layers)), Rect(*box.origin[:2], *box.extent[:2]))


def sample_of(
    shape: SourceShape, asked: Part, limits: Limits, cost: Callable[[Part], int]
) -> Sample:
    """All of it, else the same in the finest level that is small enough, else some tiles.

    `cost` gives the bytes that are decoded for a part, with the other layers that its tiles hold.
    """
    most_read = min(limits.max_source_bytes, MOST_TILE_BYTES)
    for index in range(asked.level, len(shape.levels)):
        level = shape.levels[index]
        part = Part(index, asked.layers, _scaled(asked.rect, shape.levels[asked.level], level))
        if part.texels <= _MOST_TEXELS and cost(part) <= most_read:
            return Sample((part,), None if index == asked.level else Estimate(index, 1))
        if part.rect.area <= _ENOUGH_DETAIL:
            break
    one_tile = Part(index, part.layers[:1], Rect(0, 0, 1, 1))
    tiles = _some_tiles(part, level, most_read // cost(one_tile))
    share = sum(tile.texels for tile in tiles) / part.texels
    return Sample(tiles, None if (index, share) == (asked.level, 1) else Estimate(index, share))


def _scaled(rect: Rect, old: SourceLevel, new: SourceLevel) -> Rect:
    return Rect.between(
        rect.x * new.width // old.width,
        rect.y * new.height // old.height,
        -(-rect.right * new.width // old.width),
        -(-rect.bottom * new.height // old.height),
    )


def _some_tiles(part: Part, level: SourceLevel, most: int) -> tuple[Part, ...]:
    width, height = level.tile_width, level.tile_height
    grid = part.rect.snapped(width, height)
    count = min(max(_MOST_TEXELS // (width * height), _LEAST_TILES), _MOST_TILES)
    count = max(1, min(count, most))
    cells = _spread(count, (len(part.layers), grid.height // height, grid.width // width))
    tiles = []
    for layer, row, column in cells:
        rect = Rect(grid.x + column * width, grid.y + row * height, width, height).inside(part.rect)
        # Of large tiles, rows from the middle have to do.
        rows = min(rect.height, max(1, _MOST_TEXELS // len(cells) // rect.width))
        rect = rect._replace(y=rect.y + (rect.height - rows) // 2, height=rows)
        tiles.append(Part(part.level, (part.layers[layer],), rect))
    return tuple(tiles)


def _spread(count: int, sides: Sequence[int]) -> list[tuple[int, ...]]:
    """At most `count` cells of a grid of three sides. Along the longest they are equally spaced."""
    steps = dict(
        zip(sorted(range(3), key=lambda axis: -sides[axis]), (1 / count, *_STEPS), strict=True)
    )
    cells = {
        tuple(int((index + 0.5) * steps[axis] % 1 * side) for axis, side in enumerate(sides))
        for index in range(count)
    }
    return sorted(cells)
