from fastapi import Response

from blitd.model.handles import Kind
from blitd.model.image import Image
from blitd.model.requests.surfaces import ReadRequest, SurfaceRequest, WriteRequest
from blitd.model.textures import Surface
from blitd.runtime import surfaces
from blitd.runtime.call import Call
from blitd_api.dependencies import ThisCall
from blitd_api.routes.handles import created, handle_router
from blitd_api.routes.pixels import add_pixel_routes
from blitd_api.texture_descriptions import SurfaceInfo, ValuesInfo

router = handle_router(Kind.SURFACE, SurfaceInfo)


@router.post("", status_code=201)
async def create_surface(
    call: ThisCall, request: SurfaceRequest, response: Response
) -> SurfaceInfo:
    """One level of an image, to read and write texel by texel."""
    return created(response, await surfaces.create_surface(call, request), SurfaceInfo)


@router.post("/{id}/read")
async def read_surface_texels(call: ThisCall, id: str, request: ReadRequest) -> ValuesInfo:
    """Stored components in memory order, unconverted."""
    surface = await call.get(id, Surface)
    return ValuesInfo(values=await surfaces.read_surface(call, surface, request))


@router.post("/{id}/write", status_code=204)
async def write_surface_texels(call: ThisCall, id: str, request: WriteRequest) -> None:
    await surfaces.write_surface(call, await call.get(id, Surface), request)


async def _image(call: Call, id: str) -> Image:
    return (await call.get(id, Surface)).image


add_pixel_routes(router, "surface", _image)
