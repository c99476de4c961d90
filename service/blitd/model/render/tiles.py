"""Requests for tiles, and the grid in which they lie."""

from enum import IntEnum
from typing import NamedTuple

from blitd.model.choices import Container
from blitd.model.errors import BlitError, Code
from blitd.model.render.requests import PictureQuery
from blitd.model.render.revision import RevisionQuery


class TileSize(IntEnum):
    SMALL = 256
    LARGE = 512


class TileQuery(RevisionQuery, PictureQuery):
    size: TileSize = TileSize.SMALL
    """The side of a tile, in pixels."""


class TileSetQuery(TileQuery):
    format: Container = Container.PNG
    """The extension in the template. All the other parameters are passed on to it."""


class Tile(NamedTuple):
    zoom: int
    x: int
    y: int


class TileGrid(NamedTuple):
    """Zoom 0 fits into one tile, and the last zoom has the image's own pixels."""

    width: int
    height: int
    side: int

    @property
    def maxzoom(self) -> int:
        return ((max(self.width, self.height) - 1) // self.side).bit_length()

    def size_at(self, zoom: int) -> tuple[int, int]:
        scale = 1 << (self.maxzoom - zoom)
        return -(-self.width // scale), -(-self.height // scale)

    def pixels_of(self, tile: Tile) -> tuple[range, range]:
        """The columns and rows of its zoom that a tile shows. They end at the image's edge."""
        if not 0 <= tile.zoom <= self.maxzoom:
            detail = f"zoom {tile.zoom} does not exist; the zooms are 0 to {self.maxzoom}"
            raise BlitError(Code.TILE_NOT_FOUND, detail, "zoom")
        width, height = self.size_at(tile.zoom)
        return self._along("x", tile.x, width), self._along("y", tile.y, height)

    def _along(self, axis: str, index: int, length: int) -> range:
        last = (length - 1) // self.side
        if not 0 <= index <= last:
            detail = f"{axis} {index} is outside the image; at this zoom, {axis} is 0 to {last}"
            raise BlitError(Code.TILE_NOT_FOUND, detail, axis)
        return range(index * self.side, min((index + 1) * self.side, length))
