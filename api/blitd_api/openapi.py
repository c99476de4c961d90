"""Adds to FastAPI's OpenAPI document what it cannot see: bodies, queries and middleware."""

from collections.abc import Callable, Sequence
from typing import Any

from fastapi.encoders import jsonable_encoder
from fastapi.openapi.models import OpenAPI
from fastapi.routing import APIRoute
from pydantic.json_schema import models_json_schema
from starlette.routing import BaseRoute

from blitd.model.batches.report import Report
from blitd_api.generators import suit_generators
from blitd_api.json_body import declared_body
from blitd_api.middleware.authentication import PUBLIC
from blitd_api.middleware.plain_bodies import METHODS_WITH_BODIES
from blitd_api.problems import documented
from blitd_api.query import declared_query

Document = dict[str, Any]

_REFERENCE = "#/components/schemas/{model}"


def complete_document(describe: Callable[[], Document], routes: Sequence[BaseRoute]) -> Document:
    document = describe()
    described = [it for it in routes if isinstance(it, APIRoute) and it.include_in_schema]
    _add_queries(document, described)
    _add_json_bodies(document, described)
    _add_security(document)
    _add_early_refusals(document)
    # FastAPI's own last step, which gives the additions the same form as the rest.
    complete: Document = jsonable_encoder(OpenAPI(**document), exclude_none=True)
    suit_generators(complete)
    return complete


def _add_queries(document: Document, routes: list[APIRoute]) -> None:
    for route in routes:
        if model := declared_query(route.endpoint):
            query = model.model_json_schema(ref_template=_REFERENCE)
            document["components"]["schemas"] |= query.get("$defs", {})
            document["paths"][route.path]["get"]["parameters"] += [
                {
                    "name": name,
                    "in": "query",
                    "required": name in query.get("required", ()),
                    "description": schema.get("description"),
                    "schema": schema,
                }
                for name, schema in query["properties"].items()
            ]


def _add_json_bodies(document: Document, routes: list[APIRoute]) -> None:
    bodies = [(route, body) for route in routes if (body := declared_body(route.endpoint))]
    references, definitions = models_json_schema(
        [*((body.model, "validation") for _, body in bodies), (Report, "serialization")],
        ref_template=_REFERENCE,
    )
    schemas = document["components"]["schemas"] | definitions["$defs"]
    document["components"]["schemas"] = dict(sorted(schemas.items()))
    for route, (model, default) in bodies:
        schema = references[model, "validation"] | {"default": default}
        for method in route.methods or ():
            body = document["paths"][route.path][method.lower()].setdefault("requestBody", {})
            body["content"] = {"application/json": {"schema": schema}} | body.get("content", {})
            if default is None:
                body["required"] = True


def _add_security(document: Document) -> None:
    """Keys are checked before any route is chosen."""
    document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    for path, operations in document["paths"].items():
        for operation in operations.values():
            operation["security"] = [] if PUBLIC.fullmatch(path) else [{"key": []}]


def _add_early_refusals(document: Document) -> None:
    """Any request's head can be too long, even with a valid query."""
    for operations in document["paths"].values():
        for method, operation in operations.items():
            statuses = (400, 415) if method.upper() in METHODS_WITH_BODIES else (400,)
            refusals = {str(status): answer for status, answer in documented(*statuses).items()}
            operation["responses"] = dict(sorted((refusals | operation["responses"]).items()))
