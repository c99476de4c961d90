from fastapi import Response

from blitd.model.handles import Kind
from blitd.model.requests.textures import SamplerRequest
from blitd.runtime import textures
from blitd_api.dependencies import ThisCall
from blitd_api.routes.handles import created, handle_router
from blitd_api.texture_descriptions import SamplerInfo

router = handle_router(Kind.SAMPLER, SamplerInfo)


@router.post("", status_code=201)
async def create_sampler(
    call: ThisCall, request: SamplerRequest, response: Response
) -> SamplerInfo:
    """Settings for textures to copy."""
    return created(response, await textures.create_sampler(call, request), SamplerInfo)
