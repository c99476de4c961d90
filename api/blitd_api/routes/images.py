from typing import Annotated

from fastapi import Query, Response

from blitd.model.handles.handle import Kind
from blitd.model.images.image import Image
from blitd.model.images.requests import ImageChange, ImageRequest, ImportQuery, ViewRequest
from blitd.runtime import images
from blitd.runtime.call import Call
from blitd.runtime.viewable import resident_image
from blitd_api.answers import IMPORT_BODY
from blitd_api.dependencies import ThisCall, UploadedFile
from blitd_api.descriptions.handles import ImageInfo
from blitd_api.idempotency import Once
from blitd_api.json_body import JsonBody
from blitd_api.problems import documented
from blitd_api.routes.handles import handle_router
from blitd_api.routes.pixels import add_pixel_routes
from blitd_api.routes.renders import add_render_routes
from blitd_api.routes.tiles import add_tile_routes

router = handle_router(Kind.IMAGE, has_own_patch=True)


@router.post("", status_code=201, response_model=ImageInfo)
async def create_image(once: Once, request: JsonBody[ImageRequest]) -> Response:
    """An image on zeroed memory of its own, or laid over a buffer."""
    return await once(images.create_image, request)


@router.post(
    "/import",
    status_code=201,
    openapi_extra=IMPORT_BODY,
    responses=documented(415, 502),
    response_model=ImageInfo,
)
async def import_image(
    once: Once, query: Annotated[ImportQuery, Query()], file: UploadedFile
) -> Response:
    """An image of a file, upright and with its bit depth and channels. The file is the body, or
    else `path` in `store`."""
    return await once(images.import_image, file, query)


@router.patch("/{id}")
async def change_image(call: ThisCall, id: str, request: JsonBody[ImageChange]) -> ImageInfo:
    """A field that is left out stays as it is, and null clears it."""
    return ImageInfo.of(await images.change_image(call, id, request))


@router.post("/{id}/views", status_code=201, response_model=ImageInfo)
async def create_view(once: Once, id: str, request: JsonBody[ViewRequest]) -> Response:
    """Another image on the same memory. A level handle is a view of one level."""
    return await once(images.create_view, id, request)


async def _image(call: Call, id: str) -> Image:
    return await call.get(id, Image)


add_pixel_routes(router, "image", _image)
add_render_routes(router, "image", resident_image)
add_tile_routes(router, "image", resident_image)
