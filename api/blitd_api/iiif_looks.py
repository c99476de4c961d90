"""The look options of an IIIF request, which are in its query or after its image's id."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from typing import Any
from urllib.parse import urlencode

from fastapi import Request
from starlette.datastructures import QueryParams

from blitd.model.errors import invalid
from blitd.model.images.image import Image
from blitd.model.render.look import LOOK_OPTIONS, Look
from blitd_api.query import query_fields, validated_query

_SEPARATOR = "~"

LOOK_PARAMETERS = {
    "parameters": [
        {"name": name, "in": "query", "description": schema["description"], "schema": schema}
        for name, schema in Look.model_json_schema()["properties"].items()
    ]
}
"""They are read by hand, since which of them are ignored depends on the image."""


def bare_id(id: str) -> str:
    return id.partition(_SEPARATOR)[0]


def id_with_look(id: str, request: Request, image: Image) -> str | None:
    """None if the request has no look options."""
    query = urlencode(_options(request, image), doseq=True)
    # Viewers and proxies leave these characters alone, unlike those of an expression.
    packed = urlsafe_b64encode(query.encode()).decode().rstrip("=")
    return f"{id}{_SEPARATOR}{packed}" if query else None


def look_of(request: Request, image: Image) -> Look:
    return validated_query(Look, _options(request, image))


def _options(request: Request, image: Image) -> dict[str, Any]:
    """Viewers add parameters of their own, such as a `t` to get past a cache."""
    ignored = {"t", "z", "c"} - {axis.name for axis in image.axes}
    in_path = query_fields(Look, _unpacked(request.path_params["id"]))
    given = in_path | query_fields(Look, request.query_params)
    return {name: it for name, it in given.items() if name in LOOK_OPTIONS and name not in ignored}


def _unpacked(id: str) -> QueryParams:
    packed = id.partition(_SEPARATOR)[2]
    try:
        return QueryParams(urlsafe_b64decode(packed + "==").decode())
    except ValueError:
        raise invalid("id", f"what follows {_SEPARATOR} is not as info.json gave it") from None
