"""Reads a request's query into a model.

For each request FastAPI inspects the type of every field, which takes longer than planning a tile.
So a route that must be quick declares its query as `QueryOf[Model]`.
"""

import inspect
from collections.abc import Callable, Mapping
from functools import cache
from typing import Annotated, Any, TypeVar, get_args

from fastapi import Depends, Request
from pydantic import BaseModel, ValidationError
from starlette.datastructures import QueryParams

from blitd_api.validation import first_failure

Model = TypeVar("Model", bound=BaseModel)


def query_fields(model: type[BaseModel], given: QueryParams) -> dict[str, Any]:
    """A list takes every parameter of its name, and any other field takes the last."""
    lists = _list_fields(model)
    return {name: given.getlist(name) if name in lists else it for name, it in given.items()}


def validated_query(model: type[Model], fields: Mapping[str, Any]) -> Model:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        failures = [it | {"loc": ("query", *it["loc"])} for it in error.errors()]
        raise first_failure(failures, None) from None


async def _read_declared(request: Request) -> BaseModel:
    model = declared_query(request.scope["route"].endpoint)
    assert model is not None
    return validated_query(model, query_fields(model, request.query_params))


_FROM_QUERY = Depends(_read_declared)
QueryOf = Annotated[Model, _FROM_QUERY]


@cache
def declared_query(endpoint: Callable[..., Any]) -> type[BaseModel] | None:
    declared = (get_args(it.annotation) for it in inspect.signature(endpoint).parameters.values())
    return next((it[0] for it in declared if _FROM_QUERY in it), None)


@cache
def _list_fields(model: type[BaseModel]) -> frozenset[str]:
    return frozenset(
        name
        for name, schema in model.model_json_schema()["properties"].items()
        if any(form.get("type") == "array" for form in schema.get("anyOf", [schema]))
    )
