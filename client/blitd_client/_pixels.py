"""Reading and writing texels, which images and surfaces have in common."""

from typing import Any, Unpack

from numpy.typing import ArrayLike, NDArray

from blitd_client._arrays import as_texels
from blitd_client._bodies import Data
from blitd_client._handles import segment
from blitd_client._modes import Mode, operation
from blitd_client._result import Result
from blitd_client._viewable import Viewable
from blitd_client._wire import Progress
from blitd_client.types import (
    Box,
    Coordinates,
    ExportOptions,
    PitchedBox,
)


class Pixels(Viewable[Mode]):
    @operation
    async def read(self, *, progress: Progress | None = None, **box: Unpack[Box]) -> NDArray[Any]:
        """The stored values, shaped [depth or layers,] height, width, channels."""
        return (await self._get("export.npy", box, progress)).array()

    @operation
    async def write(
        self,
        array: ArrayLike,
        *,
        origin: Coordinates | None = None,
        level: int = 0,
        if_version: int | None = None,
        progress: Progress | None = None,
    ) -> None:
        """Store values shaped as `read` gives them; a single channel needs no axis. Without an
        `origin` they must fill the level. Nothing is scaled: `unorm8` takes 0 to 255."""
        whole = self._extent(level)
        texels = as_texels(array, self.format, len(whole))
        extent = texels.shape[-2::-1]
        if origin is None and extent != whole:
            shapes = f"the array is {texels.shape[:-1]} and the image {whole[::-1]}"
            raise ValueError(f"{shapes}: give an origin to write a part")
        box = {"origin": origin, "extent": extent, "level": level}
        await self._wire.write(self._path, texels, box, if_version, progress)

    @operation
    async def read_bytes(
        self, *, progress: Progress | None = None, **box: Unpack[PitchedBox]
    ) -> bytes:
        """Raw texels: little-endian, top row first."""
        return (await self._get("data", box, progress)).content

    @operation
    async def write_bytes(
        self,
        data: Data,
        *,
        if_version: int | None = None,
        progress: Progress | None = None,
        **box: Unpack[PitchedBox],
    ) -> None:
        await self._wire.write(self._path, data, box, if_version, progress)

    @operation
    async def export(
        self, extension: str, *, progress: Progress | None = None, **options: Unpack[ExportOptions]
    ) -> Result:
        """The stored values as png, webp, tif, exr, npy, ktx2 or dds. Only a `compression` loses
        precision."""
        return await self._get(f"export.{segment(extension)}", options, progress)
