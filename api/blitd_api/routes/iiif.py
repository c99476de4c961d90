"""The IIIF Image API 3.0, at level 2."""

import json
import re
from collections.abc import Awaitable, Callable
from typing import Annotated, Any

from fastapi import Depends, Request, Response
from fastapi.responses import JSONResponse, RedirectResponse

from blitd.model.errors import BlitError
from blitd.model.handles.handle import not_found
from blitd.model.images.image import Image
from blitd.plan.render.iiif import describe, iiif_spec
from blitd.runtime.call import Call
from blitd.runtime.find_viewable import find_viewable
from blitd.runtime.links import TOKEN_PREFIX
from blitd.runtime.renders import check_look, with_link_defaults
from blitd.runtime.viewable import Viewable
from blitd_api.dependencies import LinkedCall
from blitd_api.iiif_looks import LOOK_PARAMETERS, bare_id, id_with_look, look_of
from blitd_api.problems import MEDIA_TYPE, as_problem, documented
from blitd_api.routers import new_router
from blitd_api.routes.renders import TAGGED_PICTURE, HeaderText, tagged_picture

Responses = dict[int | str, dict[str, Any]]

_CONTEXT = "http://iiif.io/api/image/3/context.json"
_PROFILE = {"Link": '<http://iiif.io/api/image/3/level2.json>;rel="profile"'}
_JSON, _JSON_LD = "application/json", "application/ld+json"
_BAD_REQUEST: Responses = {
    400: documented(422)[422] | {"description": "IIIF's status for a wrong request."}
}
_INFO: Responses = {
    200: {"content": {kind: {"schema": {"type": "object"}} for kind in (_JSON_LD, _JSON)}}
}

router = new_router("iiif", 404, 409, 410, 413, 415, 502, 507, prefix="/iiif/3")


async def _image(call: LinkedCall, id: str) -> Viewable:
    """A link's token may stand in the place of its image's id."""
    id = bare_id(id)
    if call.link and id.startswith(TOKEN_PREFIX):
        id = call.link.handle
    return await find_viewable(call, id)


async def _linked_image(call: LinkedCall, token: str, id: str) -> Viewable:
    if not (call.link and token.startswith(TOKEN_PREFIX)):
        raise not_found(f"{token}/{id}")
    return await _image(call, id)


def _add_routes(prefix: str, noun: str, find: Callable[..., Awaitable[Viewable]]) -> None:
    @router.get(
        f"{prefix}/info.json",
        name=f"describe_{noun}",
        response_class=Response,
        responses=_INFO | _BAD_REQUEST,
        openapi_extra=LOOK_PARAMETERS,
    )
    async def info(
        call: LinkedCall,
        viewable: Annotated[Viewable, Depends(find)],
        request: Request,
        accept: HeaderText = "",
    ) -> Response:
        """What a viewer needs to know of the image. Its `id` keeps the look options."""
        image = viewable.image
        try:
            look = with_link_defaults(call, look_of(request, image))
            await check_look(call, image, look)
            offered = describe(image, look, call.limits)
        except BlitError as error:
            return _bad_request(error)
        document: dict[str, Any] = {
            "@context": _CONTEXT,
            "id": _base_uri(call, request, image),
            "type": "ImageService3",
            "protocol": "http://iiif.io/api/image",
            "profile": "level2",
        }
        is_plain = _preference(accept, _JSON) > _preference(accept, _JSON_LD)
        media_type = _JSON if is_plain else f'{_JSON_LD};profile="{_CONTEXT}"'
        return JSONResponse(document | offered, 200, _PROFILE | {"Vary": "Accept"}, media_type)

    @router.get(
        prefix + "/{region}/{size}/{rotation}/{file}",
        name=f"render_{noun}",
        response_class=Response,
        responses=TAGGED_PICTURE | _BAD_REQUEST,
        openapi_extra=LOOK_PARAMETERS,
    )
    async def picture(
        call: LinkedCall,
        viewable: Annotated[Viewable, Depends(find)],
        region: str,
        size: str,
        rotation: str,
        file: str,
        request: Request,
        if_none_match: HeaderText = "",
    ) -> Response:
        """A region, scaled and then turned. `file` is a quality and a format: `default.jpg`."""
        image = viewable.image
        try:
            look = with_link_defaults(call, look_of(request, image))
            spec = iiif_spec(image, look, call.limits, region, size, rotation, file)
            response = await tagged_picture(viewable, spec, if_none_match)
        except BlitError as error:
            return _bad_request(error)
        response.headers.update(_PROFILE)
        return response

    @router.get(
        prefix,
        name=f"find_{noun}",
        status_code=303,
        response_class=RedirectResponse,
        openapi_extra=LOOK_PARAMETERS,
    )
    async def redirect(
        call: LinkedCall, viewable: Annotated[Viewable, Depends(find)], request: Request
    ) -> str:
        """To the image's info.json."""
        return f"{_base_uri(call, request, viewable.image)}/info.json"


def _base_uri(call: Call, request: Request, image: Image) -> str:
    """Viewers add to the path and know of no query, so a token and a look move into the path."""
    uri = str(request.url.replace(query="")).removesuffix("/info.json")
    prefix, _, given = uri.rpartition("/")
    id, token = bare_id(given), request.state.token
    if token and token not in request.path_params.values():
        prefix = f"{prefix}/{token}"
    with_look = id_with_look(call.link.handle if call.link else id, request, image)
    if with_look and id == token:
        prefix = f"{prefix}/{token}"
    return f"{prefix}/{with_look or id}"


def _preference(accept: str, media_type: str) -> float:
    """The weight of the most specific range in an Accept header that takes this type."""
    weights = {}
    for entry in accept.lower().replace(" ", "").split(","):
        weight = re.search(r";q=([01](\.[0-9]*)?)", entry)
        weights[entry.partition(";")[0]] = float(weight[1]) if weight else 1
    return next((weights[it] for it in (media_type, "application/*", "*/*") if it in weights), 0)


def _bad_request(error: BlitError) -> Response:
    """In the place of 422."""
    problem = as_problem(error).model_dump(exclude_none=True)
    if problem["status"] != 422:
        raise error
    body = json.dumps(problem | {"status": 400, "title": "Bad Request"})
    return Response(body, 400, None, MEDIA_TYPE)


_add_routes("/{id}", "iiif_image", _image)
_add_routes("/{token}/{id}", "linked_iiif_image", _linked_image)
