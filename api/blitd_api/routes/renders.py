"""The routes that show an image."""

import re
from collections.abc import Awaitable, Callable
from typing import Annotated

from fastapi import APIRouter, Header, Query, Response

from blitd.model.choices import Container
from blitd.model.image import Image
from blitd.model.requests.renders import RenderQuery, StatsQuery
from blitd.runtime import renders, stats
from blitd.runtime.call import Call
from blitd_api.answers import FILE_BODY, PICTURES, bytes_in, streamed
from blitd_api.dependencies import LinkedCall, ReadingCall, UploadedFile
from blitd_api.descriptions.renders import ChannelInfo, StatsInfo
from blitd_api.problems import documented

Render = Annotated[RenderQuery, Query()]

router = APIRouter(tags=["render"], responses=documented(413, 415, 429, 507))


@router.post(
    "/v1/render.{extension}",
    response_class=Response,
    responses=bytes_in(*PICTURES),
    openapi_extra=FILE_BODY,
)
async def render_file(
    call: ReadingCall, extension: Container, query: Render, file: UploadedFile
) -> Response:
    """Render the file in the body, keeping nothing."""
    return streamed(await renders.render_file(call, file, extension, query))


def add_render_routes(
    router: APIRouter, noun: str, find: Callable[[Call, str], Awaitable[Image]]
) -> None:
    @router.get(
        "/{id}/render.{extension}",
        name=f"render_{noun}",
        response_class=Response,
        responses=bytes_in(*PICTURES) | {304: {"description": "The client's copy is current."}},
    )
    async def render(
        call: LinkedCall,
        id: str,
        extension: Container,
        query: Render,
        if_none_match: Annotated[str, Header()] = "",
    ) -> Response:
        """An 8-bit picture to look at."""
        held = re.findall(r'[^"]+', if_none_match)
        tag, picture = await renders.render(call, await find(call, id), extension, query, held)
        headers = {"ETag": f'"{tag}"', "Cache-Control": "no-cache"}
        return streamed(picture, headers) if picture else Response(None, 304, headers)

    @router.get("/{id}/stats", name=f"measure_{noun}")
    async def measure(
        call: LinkedCall, id: str, query: Annotated[StatsQuery, Query()]
    ) -> StatsInfo:
        """Each channel of a box, in memory order and in stored units."""
        channels = await stats.stats(call, await find(call, id), query)
        return StatsInfo(channels=list(map(ChannelInfo.of, channels)))
