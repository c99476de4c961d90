"""Images, and views of them."""

from typing import Unpack

from blitd_client._bodies import File, file_body
from blitd_client._handles import Collection, Field, Memory
from blitd_client._meaning import WithMeaning
from blitd_client._modes import Mode, operation
from blitd_client._pixels import Pixels
from blitd_client._tiles import Tiled
from blitd_client._wire import Progress
from blitd_client.types import (
    Access,
    Format,
    ImageOptions,
    UploadOptions,
    ViewOptions,
)


class Image(Pixels[Mode], WithMeaning[Mode], Tiled[Mode], Memory[Mode]):
    _collection = "/v1/images"

    levels = Field[int]()
    access = Field[Access]()
    cube = Field[bool]()

    @operation
    async def view(self, **options: Unpack[ViewOptions]) -> "Image[Mode]":
        """Another image on the same memory: some of its levels or layers, or another format."""
        info = await self._wire.json("POST", f"{self._path}/views", options, key=True)
        return Image(self._wire, info)


class Images(Collection[Image[Mode], Mode]):
    @operation
    async def create(
        self, format: Format, width: int, height: int | None = None, **options: Unpack[ImageOptions]
    ) -> Image[Mode]:
        """An image of zeros."""
        return await self._create(format=format, width=width, height=height, **options)

    @operation
    async def upload(
        self, file: File, *, progress: Progress | None = None, **options: Unpack[UploadOptions]
    ) -> Image[Mode]:
        """An image of a file, or of an array shaped [depth or layers,] height, width[, channels].
        An array is plain numbers unless `transfer="srgb"` says that it is a picture.

        The file may be PNG, JPEG, WebP, AVIF, GIF, TIFF, EXR, DDS, KTX2, .npy, JPEG 2000, JPEG XL,
        QOI, Radiance HDR, PNM, BMP or TGA, or HEIC if the service has that extra."""
        result = await self._wire.call(
            "POST", "/v1/images/import", file_body(file), query=options, key=True, progress=progress
        )
        return Image(self._wire, result._json())
