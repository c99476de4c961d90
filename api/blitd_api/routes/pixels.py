"""The routes that move an image's pixels."""

from collections.abc import Awaitable, Callable
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from blitd.model.choices import Container
from blitd.model.files.file_types import EXPORTED
from blitd.model.files.requests import ExportQuery
from blitd.model.images.image import Image
from blitd.model.images.requests import DataQuery
from blitd.model.textures.surface_requests import PixelQuery
from blitd.runtime import surfaces, transfers
from blitd.runtime.call import Call
from blitd_api.answers import bytes_in, streamed
from blitd_api.bodies import raw_body
from blitd_api.dependencies import LinkedCall, ThisCall
from blitd_api.descriptions.textures import PixelInfo
from blitd_api.versions import WRITE_ROUTE, versioned, written

Data = Annotated[DataQuery, Query()]
Pixel = Annotated[PixelQuery, Query()]


def add_pixel_routes(
    router: APIRouter, noun: str, find: Callable[[Call, str], Awaitable[Image]]
) -> None:
    @router.put("/{id}/data", name=f"write_{noun}", **WRITE_ROUTE)
    async def write(call: ThisCall, id: str, query: Data, request: Request) -> Response:
        """Raw texels of a box: little-endian, top row first. The last row needs no padding."""
        image = await find(call, id)
        return written(await transfers.write_pixels(call, image, query, raw_body(request)))

    @router.get(
        "/{id}/data",
        name=f"read_{noun}",
        response_class=Response,
        responses=bytes_in(Container.RAW),
    )
    async def read(call: ThisCall, id: str, query: Data) -> Response:
        """Raw texels of a box, with zeros for any padding."""
        return versioned(await transfers.read_pixels(call, await find(call, id), query))

    @router.get("/{id}/pixel", name=f"read_{noun}_pixel")
    async def pixel(call: LinkedCall, id: str, query: Pixel) -> PixelInfo:
        return PixelInfo(value=await surfaces.read_pixel(call, await find(call, id), query))

    @router.get(
        "/{id}/export.{extension}",
        name=f"export_{noun}",
        response_class=Response,
        responses=bytes_in(*EXPORTED),
    )
    async def export(
        call: ThisCall, id: str, extension: Container, query: Annotated[ExportQuery, Query()]
    ) -> Response:
        """The stored values as a file, with no less precision unless a `compression` is given."""
        return streamed(await transfers.export(call, await find(call, id), extension, query))
