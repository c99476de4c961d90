"""The routes that show an image in tiles."""

from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Request, Response

from blitd.model.choices import Container
from blitd.model.render.tiles import Tile, TileGrid, TileQuery, TileSetQuery
from blitd.plan.render.spec import band_count, plane_size
from blitd.plan.render.tiles import TILE_TYPES, check_tile_type, tile_spec
from blitd.runtime import renders
from blitd.runtime.find_viewable import Finder
from blitd_api.answers import bytes_in
from blitd_api.dependencies import LinkedCall
from blitd_api.descriptions.tiles import TileSetInfo
from blitd_api.query import QueryOf
from blitd_api.routes.renders import TAGGED_PICTURE, HeaderText, tagged_picture


def add_tile_routes(router: APIRouter, noun: str, find: Finder) -> None:
    @router.get(
        "/{id}/tiles/{zoom}/{x}/{y}.{extension}",
        name=f"render_{noun}_tile",
        response_class=Response,
        responses=TAGGED_PICTURE | bytes_in(*TILE_TYPES),
    )
    async def tile(
        call: LinkedCall,
        id: str,
        zoom: int,
        x: int,
        y: int,
        extension: Container,
        query: QueryOf[TileQuery],
        if_none_match: HeaderText = "",
    ) -> Response:
        """A square of one render of the whole zoom, padded at the image's edges. `npy` gives the
        resized values as float32."""
        query, viewable = renders.with_link_defaults(call, query), await find(call, id)
        spec = tile_spec(viewable.image, query, extension, Tile(zoom, x, y), call.limits)
        return await tagged_picture(viewable, spec, if_none_match, query.revision, call.link)

    @router.get("/{id}/tiles.json", name=f"describe_{noun}_tiles")
    async def describe(
        call: LinkedCall,
        id: str,
        query: Annotated[TileSetQuery, Query()],
        request: Request,
        response: Response,
    ) -> TileSetInfo:
        """What a map viewer needs to know. A look that every tile would refuse is refused here."""
        check_tile_type(query.format, "format")
        look, viewable = renders.with_link_defaults(call, query), await find(call, id)
        await renders.check_look(call, viewable.image, look, query.format)
        grid = TileGrid(*plane_size(viewable.image, look), query.size)
        response.headers["Cache-Control"] = "no-cache"
        template, bands = _template(request, query.format), band_count(viewable.image, look)
        return TileSetInfo.of(template, grid, viewable.image, bands, await viewable.revision())


def _template(request: Request, container: Container) -> str:
    """The query is encoded anew, or a viewer would take a brace in it for a placeholder."""
    fields = [it for it in request.query_params.multi_items() if it[0] != "format"]
    if token := request.state.token:
        fields.append(("token", token))
    base = str(request.url.replace(query="")).removesuffix(".json")
    query = urlencode(fields, safe=":,@")
    return f"{base}/{{z}}/{{x}}/{{y}}.{container}{query and '?'}{query}"
