"""The routes that show an image."""

import re
from asyncio import to_thread
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, Header, Query, Response

from blitd.model.choices import Container
from blitd.model.files.file_types import RENDERED
from blitd.model.images.image import Image
from blitd.model.render.colormaps import colormap_categories, find_colormap
from blitd.model.render.requests import FileRenderQuery, LinkRequest, RenderQuery, StatsQuery
from blitd.plan.render.render import render_spec
from blitd.plan.render.spec import RenderSpec
from blitd.runtime import renders, stats
from blitd.runtime.call import Call
from blitd_api.answers import FILE_BODY, bytes_in, streamed
from blitd_api.dependencies import LinkedCall, ReadingCall, UploadedFile
from blitd_api.descriptions.renders import (
    ChannelInfo,
    ColormapInfo,
    ColormapList,
    ColormapName,
    LinkInfo,
    StatsInfo,
)
from blitd_api.json_body import JsonBody
from blitd_api.problems import documented
from blitd_api.routers import new_router

Render = Annotated[RenderQuery, Query()]
HeaderText = Annotated[str, Header()]
TAGGED_PICTURE = bytes_in(*RENDERED) | {304: {"description": "The client's copy is current."}}

router = new_router("render", 413, 415, 507)


@router.post(
    "/v1/render.{extension}",
    response_class=Response,
    responses=bytes_in(*RENDERED),
    openapi_extra=FILE_BODY,
)
async def render_file(
    call: ReadingCall,
    extension: Container,
    query: Annotated[FileRenderQuery, Query()],
    file: UploadedFile,
) -> Response:
    """Render the file in the body, keeping nothing."""
    return streamed(await renders.render_file(call, file, extension, query))


@router.get("/v1/colormaps")
async def list_colormaps(_: ReadingCall) -> ColormapList:
    """The names that `colormap` takes."""
    categories = await to_thread(colormap_categories)
    items = [ColormapName(name=name, category=kind) for name, kind in categories.items()]
    return ColormapList(items=items)


@router.get("/v1/colormaps/{name}", responses=documented(404))
async def get_colormap(_: ReadingCall, name: str) -> ColormapInfo:
    """A map's colours, to draw a legend with."""
    category, colors = find_colormap(name)
    steps = [f"#{step}" for step in colors.hex(" ", 3).split()]
    return ColormapInfo(name=name, category=category, colors=steps)


async def tagged_picture(call: Call, spec: RenderSpec, if_none_match: str) -> Response:
    held = re.findall(r'[^"]+', if_none_match)
    tag, picture, window = await renders.render(call, spec, held)
    headers = {"ETag": f'"{tag}"', "Cache-Control": "no-cache"}
    if window:
        headers["Render-Window"] = ",".join(f"{end:.17g}" for end in window)
    return streamed(picture, headers) if picture else Response(None, 304, headers)


def add_render_routes(
    router: APIRouter, noun: str, find: Callable[[Call, str], Awaitable[Image]]
) -> None:
    @router.get(
        "/{id}/render.{extension}",
        name=f"render_{noun}",
        response_class=Response,
        responses=TAGGED_PICTURE,
    )
    async def render(
        call: LinkedCall,
        id: str,
        extension: Container,
        query: Render,
        if_none_match: HeaderText = "",
    ) -> Response:
        """An 8-bit picture to look at."""
        query = renders.with_link_defaults(call, query)
        spec = render_spec(await find(call, id), query, extension, call.limits)
        return await tagged_picture(call, spec, if_none_match)

    @router.get("/{id}/stats", name=f"measure_{noun}")
    async def measure(
        call: LinkedCall, id: str, query: Annotated[StatsQuery, Query()]
    ) -> StatsInfo:
        """Each channel of a box, in memory order and in stored units."""
        channels = await stats.stats(call, await find(call, id), query)
        return StatsInfo(channels=list(map(ChannelInfo.of, channels)))

    @router.post("/{id}/links", name=f"link_{noun}", status_code=201)
    async def link(call: ReadingCall, id: str, request: JsonBody[LinkRequest]) -> LinkInfo:
        """A token that stands in for a key, to look at this one image from any origin."""
        token, expires_at = await renders.create_link(call, id, await find(call, id), request)
        return LinkInfo(token=token, expires_at=datetime.fromtimestamp(expires_at / 1e6, UTC))
