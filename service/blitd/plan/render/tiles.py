"""What a tile asks of a render."""

from fractions import Fraction
from functools import partial

from blitd.model.choices import Container
from blitd.model.errors import invalid
from blitd.model.files.file_types import RENDERED, WRITERS, one_of
from blitd.model.images.geometry import Box
from blitd.model.images.image import Image
from blitd.model.limits import Limits
from blitd.model.render.tiles import Tile, TileGrid, TileQuery
from blitd.plan.render.spec import RenderSpec, look_spec
from blitd.plan.render.viewport import Size, Viewport

TILE_TYPES = (*RENDERED, Container.NPY)


def check_tile_type(container: Container, field: str | None = None) -> None:
    if not WRITERS[container].is_rendered and container is not Container.NPY:
        raise invalid(field, f"a tile is {one_of(TILE_TYPES)}, not {container}")


def tile_spec(
    image: Image, query: TileQuery, container: Container, tile: Tile, limits: Limits
) -> RenderSpec:
    check_tile_type(container)
    side = int(query.size)
    limits.check("max_pixels", side * side, f"the pixels of a {side}×{side} tile", "size")
    return look_spec(image, query, container, partial(_viewport, tile, side), frame=(side, side))


def _viewport(tile: Tile, side: int, full: Size) -> Viewport:
    """The tile's part of one render of its whole zoom, whose filter reaches across its edges."""
    grid = TileGrid(*full, side)
    columns, rows = pixels = grid.pixels_of(tile)
    across, down = (
        (Fraction(part.start * whole, reduced), Fraction(part.stop * whole, reduced))
        for part, whole, reduced in zip(pixels, full, grid.size_at(tile.zoom), strict=True)
    )
    return Viewport(0, Box((0, 0, 0), (*full, 1)), 2, (across, down), (len(columns), len(rows)))
