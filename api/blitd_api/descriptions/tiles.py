"""An image's tiles as clients see them."""

from typing import Self

from blitd.model.images.image import Image
from blitd.model.render.tiles import TileGrid
from blitd_api.descriptions.handles import Answer, AxisInfo


class TileSetInfo(Answer):
    """A link does not open the image's own description, so this has what a page needs of it."""

    tiles: str
    """The URL of a tile, with `{z}`, `{x}` and `{y}` for its zoom, column and row."""
    size: int
    """The side of a tile."""
    maxzoom: int
    """The zoom that has the image's own pixels. Zoom 0 fits into one tile."""
    width: int
    height: int
    bands: int
    """How many there are for `band` and `expression` to choose from."""
    components: int
    """Of one texel."""
    axes: list[AxisInfo] | None
    revision: str
    """The image's at this moment. Add it to the query, and a browser can keep the tiles."""

    @classmethod
    def of(cls, template: str, grid: TileGrid, image: Image, bands: int, revision: str) -> Self:
        return cls(
            tiles=template,
            size=grid.side,
            maxzoom=grid.maxzoom,
            width=grid.width,
            height=grid.height,
            bands=bands,
            components=image.format.components,
            axes=[AxisInfo(**vars(axis)) for axis in image.axes] or None,
            revision=revision,
        )
