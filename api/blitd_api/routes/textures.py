from typing import Annotated

from fastapi import Query, Request, Response

from blitd.model.choices import Container
from blitd.model.handles import Kind
from blitd.model.requests.textures import SampleQuery, SampleRequest, TextureRequest
from blitd.runtime import textures
from blitd_api.answers import NPY_BODY, bytes_in, streamed
from blitd_api.bodies import whole_body
from blitd_api.dependencies import ReadingCall
from blitd_api.descriptions.textures import TextureInfo, ValuesInfo
from blitd_api.idempotency import Once
from blitd_api.problems import documented
from blitd_api.routes.handles import handle_router
from blitd_api.values import values_answer

router = handle_router(Kind.TEXTURE)


@router.post("", status_code=201, response_model=TextureInfo)
async def create_texture(once: Once, request: TextureRequest) -> Response:
    """A way to read an image or a buffer. It keeps that memory alive."""
    return await once(textures.create_texture, request)


@router.post("/{id}/sample", response_model=ValuesInfo)
async def sample_texture(call: ReadingCall, id: str, request: SampleRequest) -> Response:
    """r, g, b, a at each point. The id may also be a bound reference's."""
    texture = await textures.find_texture(call, id)
    return await values_answer(call, await textures.sample_json(call, texture, request))


@router.post(
    "/{id}/sample.npy",
    response_class=Response,
    responses=bytes_in(Container.NPY) | documented(415),
    openapi_extra=NPY_BODY,
)
async def sample_texture_npy(
    call: ReadingCall, id: str, query: Annotated[SampleQuery, Query()], request: Request
) -> Response:
    """An N×k array of points gives an N×4 array of values."""
    texture = await textures.find_texture(call, id)
    file = await whole_body(request, "max_array_bytes")
    return streamed(await textures.sample_npy(call, texture, file, query))
