from typing import Any

from fastapi import APIRouter, Request, Response

from blitd.model.choices import Container
from blitd.model.requests.blits import BlitsRequest
from blitd.runtime import blits
from blitd.runtime.task import Download
from blitd_api.answers import BINARY, bytes_in, server_timing, streamed
from blitd_api.bodies import BatchRoute
from blitd_api.dependencies import ThisCall
from blitd_api.descriptions import Answer
from blitd_api.problems import documented

router = APIRouter(
    tags=["blits"], route_class=BatchRoute, responses=documented(404, 409, 410, 413, 415, 429, 507)
)

_MULTIPART: dict[str, Any] = {
    "schema": {
        "type": "object",
        "description": "Each file part becomes the temp $PARTNAME.",
        "properties": {"batch": {"$ref": "#/components/schemas/BlitsRequest"}},
        "required": ["batch"],
        "additionalProperties": BINARY,
    },
}


class BlitsInfo(Answer):
    commands: int
    """How many ran."""
    device_ms: float


@router.post(
    "/v1/blits",
    response_model=BlitsInfo,
    responses=bytes_in(*Container),
    openapi_extra={"requestBody": {"content": {"multipart/form-data": _MULTIPART}}},
)
async def run_blits(
    call: ThisCall, batch: BlitsRequest, request: Request, response: Response
) -> BlitsInfo | Response:
    """Check the whole batch, then run it with no other work on its memory in between."""
    result, codec_ms = await blits.run_blits(call, batch, request.state.files)
    if isinstance(result, Download):
        return streamed(result)
    response.headers.update(server_timing(result, codec_ms))
    return BlitsInfo(commands=len(batch.commands), device_ms=result.device_ms)
