from fastapi import Response

from blitd.model.handles.handle import Kind
from blitd.model.images.image import Image
from blitd.model.textures.descriptors import Surface
from blitd.model.textures.surface_requests import ReadRequest, SurfaceRequest, WriteRequest
from blitd.runtime import surfaces
from blitd.runtime.call import Call
from blitd.runtime.viewable import resident_surface
from blitd_api.dependencies import ReadingCall
from blitd_api.descriptions.textures import SurfaceInfo, ValuesInfo
from blitd_api.idempotency import Once
from blitd_api.json_body import JsonBody
from blitd_api.routes.handles import handle_router
from blitd_api.routes.pixels import add_pixel_routes
from blitd_api.routes.renders import add_render_routes
from blitd_api.routes.tiles import add_tile_routes
from blitd_api.values import values_answer

router = handle_router(Kind.SURFACE)


@router.post("", status_code=201, response_model=SurfaceInfo)
async def create_surface(once: Once, request: JsonBody[SurfaceRequest]) -> Response:
    """One level of an image, to read and write texel by texel."""
    return await once(surfaces.create_surface, request)


@router.post("/{id}/read", response_model=ValuesInfo)
async def read_surface_texels(
    call: ReadingCall, id: str, request: JsonBody[ReadRequest]
) -> Response:
    """Stored components in memory order, unconverted."""
    surface = await call.get(id, Surface)
    return await values_answer(call, await surfaces.read_surface(call, surface, request))


@router.post("/{id}/write", status_code=204)
async def write_surface_texels(once: Once, id: str, request: JsonBody[WriteRequest]) -> Response:
    return await once(surfaces.write_surface, id, request)


async def _image(call: Call, id: str) -> Image:
    return (await call.get(id, Surface)).image


add_pixel_routes(router, "surface", _image)
add_render_routes(router, "surface", resident_surface)
add_tile_routes(router, "surface", resident_surface)
