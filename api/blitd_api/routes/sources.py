from fastapi import Response

from blitd.model.handles.handle import Kind
from blitd.model.images.requests import ImageChange
from blitd.model.sources.requests import SourceRequest
from blitd.runtime.sources import handles
from blitd.runtime.sources.pixel import read_source_pixel
from blitd.runtime.sources.viewable import viewed_source
from blitd_api.dependencies import LinkedCall, ThisCall
from blitd_api.descriptions.sources import SourceInfo
from blitd_api.descriptions.textures import PixelInfo
from blitd_api.idempotency import Once
from blitd_api.json_body import JsonBody
from blitd_api.problems import documented
from blitd_api.routes.handles import handle_router
from blitd_api.routes.pixels import Pixel
from blitd_api.routes.renders import add_render_routes
from blitd_api.routes.tiles import add_tile_routes

router = handle_router(Kind.SOURCE, has_own_patch=True)
router.responses |= documented(502)


@router.post("", status_code=201, responses=documented(415), response_model=SourceInfo)
async def create_source(once: Once, request: JsonBody[SourceRequest]) -> Response:
    """A read-only image that stays in its store, and is read tile by tile."""
    return await once(handles.create_source, request)


@router.patch("/{id}")
async def change_source(call: ThisCall, id: str, request: JsonBody[ImageChange]) -> SourceInfo:
    """A field that is left out stays as it is, and null clears it. The file is never written."""
    return SourceInfo.of(await handles.change_source(call, id, request))


@router.get("/{id}/pixel", name="read_source_pixel")
async def pixel(call: LinkedCall, id: str, query: Pixel) -> PixelInfo:
    return PixelInfo(value=await read_source_pixel(call, id, query))


add_render_routes(router, "source", viewed_source)
add_tile_routes(router, "source", viewed_source)
