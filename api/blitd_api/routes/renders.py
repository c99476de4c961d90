"""The routes that show an image."""

import re
from asyncio import to_thread
from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, Header, Query, Response

from blitd.model.choices import Container
from blitd.model.files.file_types import RENDERED
from blitd.model.render.colormaps import colormap_categories, find_colormap
from blitd.model.render.requests import FileRenderQuery, LinkRequest, StatsQuery
from blitd.model.render.revision import CachedRenderQuery
from blitd.model.sharing.access import Link
from blitd.plan.render.render import render_spec
from blitd.plan.render.spec import RenderSpec
from blitd.runtime import renders
from blitd.runtime.find_viewable import Finder
from blitd.runtime.viewable import Viewable
from blitd.store.rows import now
from blitd_api.answers import FILE_BODY, bytes_in, streamed, window_from
from blitd_api.dependencies import LinkedCall, ReadingCall, UploadedFile
from blitd_api.descriptions.renders import (
    ColormapInfo,
    ColormapList,
    ColormapName,
    LinkInfo,
    StatsInfo,
)
from blitd_api.json_body import JsonBody
from blitd_api.problems import documented
from blitd_api.query import QueryOf
from blitd_api.routers import new_router

_A_YEAR = 365 * 86400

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


async def tagged_picture(
    viewable: Viewable,
    spec: RenderSpec,
    if_none_match: str,
    revision: str | None = None,
    link: Link | None = None,
) -> Response:
    """`revision` is the one that the request names, and `link` the one that it came through."""
    rendered, drawn, estimate = await viewable.show(spec, re.findall(r'[^"]+', if_none_match))
    headers = {"ETag": f'"{rendered.tag}"', "Cache-Control": _cache_control(revision, drawn, link)}
    if rendered.window:
        headers["Render-Window"] = ",".join(f"{end:.17g}" for end in rendered.window)
    headers |= window_from(estimate)
    picture = rendered.picture
    return streamed(picture, headers) if picture else Response(None, 304, headers)


def _cache_control(asked: str | None, drawn: str | None, link: Link | None) -> str:
    if asked is None or drawn is None:
        return "no-cache"
    if asked != drawn:
        return "no-store"
    seconds = (link.expires_at - now()) // 1_000_000 if link else _A_YEAR
    return f"private, immutable, max-age={max(0, min(seconds, _A_YEAR))}"


def add_render_routes(router: APIRouter, noun: str, find: Finder) -> None:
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
        query: QueryOf[CachedRenderQuery],
        if_none_match: HeaderText = "",
    ) -> Response:
        """An 8-bit picture to look at."""
        query = renders.with_link_defaults(call, query)
        viewable = await find(call, id)
        spec = render_spec(viewable.image, query, extension, call.limits)
        return await tagged_picture(viewable, spec, if_none_match, query.revision, call.link)

    @router.get("/{id}/stats", name=f"measure_{noun}", response_model_exclude_unset=True)
    async def measure(
        call: LinkedCall, id: str, query: Annotated[StatsQuery, Query()]
    ) -> StatsInfo:
        """Each channel of a box, in memory order and in stored units."""
        return StatsInfo.of(await (await find(call, id)).measure(query))

    @router.post("/{id}/links", name=f"link_{noun}", status_code=201)
    async def link(call: ReadingCall, id: str, request: JsonBody[LinkRequest]) -> LinkInfo:
        """A token that stands in for a key, to look at this one image from any origin."""
        image = (await find(call, id)).image
        token, expires_at = await renders.create_link(call, id, image, request)
        return LinkInfo(token=token, expires_at=datetime.fromtimestamp(expires_at / 1e6, UTC))
