"""Tiles, which images, surfaces and sources have in common."""

from typing import Unpack, cast

from blitd_client._handles import Field, Handle, segment
from blitd_client._modes import Mode, operation
from blitd_client._result import Result
from blitd_client.types import TileOptions, TileSet


class Tiled(Handle[Mode]):
    revision = Field[str]()

    @operation
    async def tile(
        self, zoom: int, x: int, y: int, extension: str = "png", **options: Unpack[TileOptions]
    ) -> Result:
        """A square of one zoom as png, jpg, webp or avif, or its resized values as npy."""
        path = f"{self._path}/tiles/{zoom:d}/{x:d}/{y:d}.{segment(extension)}"
        return await self._wire.call("GET", path, query=options)

    @operation
    async def tiles(self, extension: str = "png", **options: Unpack[TileOptions]) -> TileSet:
        """The tiles' zooms, and their URL template, which needs this client's key."""
        query = {**options, "format": extension}
        return cast(TileSet, await self._wire.json("GET", f"{self._path}/tiles.json", query=query))
