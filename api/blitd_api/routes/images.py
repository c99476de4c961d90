from typing import Annotated

from fastapi import Query, Response

from blitd.model.handles import Kind
from blitd.model.image import Image
from blitd.model.requests.images import ImageRequest, ImportQuery, ViewRequest
from blitd.runtime import images
from blitd.runtime.call import Call
from blitd_api.answers import FILE_BODY
from blitd_api.dependencies import ThisCall, UploadedFile
from blitd_api.descriptions import ImageInfo
from blitd_api.problems import documented
from blitd_api.routes.handles import created, handle_router
from blitd_api.routes.pixels import add_pixel_routes

router = handle_router(Kind.IMAGE, ImageInfo)


@router.post("", status_code=201)
async def create_image(call: ThisCall, request: ImageRequest, response: Response) -> ImageInfo:
    """An image on zeroed memory of its own, or laid over a buffer."""
    return created(response, await images.create_image(call, request), ImageInfo)


@router.post("/import", status_code=201, openapi_extra=FILE_BODY, responses=documented(415))
async def import_image(
    call: ThisCall, query: Annotated[ImportQuery, Query()], file: UploadedFile, response: Response
) -> ImageInfo:
    """An image of a file, upright and with its bit depth and channels."""
    return created(response, await images.import_image(call, file, query), ImageInfo)


@router.post("/{id}/views", status_code=201)
async def create_view(
    call: ThisCall, id: str, request: ViewRequest, response: Response
) -> ImageInfo:
    """Another image on the same memory. A level handle is a view of one level."""
    return created(response, await images.create_view(call, id, request), ImageInfo)


async def _image(call: Call, id: str) -> Image:
    return await call.get(id, Image)


add_pixel_routes(router, "image", _image)
