"""Routes whose body is JSON."""

import json
from collections.abc import Callable, Coroutine
from itertools import chain
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute

from blitd.model.errors import BlitError, invalid
from blitd.model.limits import Limits
from blitd.runtime.runtime import Runtime
from blitd_api.bodies import limits_of, whole_body

_QUICK_JSON_BYTES = 16 << 10
"""A larger body is checked in a thread, so that other requests go on meanwhile."""


class JsonRoute(APIRoute):
    """Reads a typed body as JSON whatever its content type, so that `curl -d` works."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handler = super().get_route_handler()

        async def with_json(request: Request) -> Response:
            text = await whole_body(request, "max_json_bytes")
            try:
                model = await self.model_of(request, text)
            except RequestValidationError as error:
                if len(text) > _QUICK_JSON_BYTES:
                    raise
                # FastAPI refuses it too, but first a caller who may not use the route at all.
                model = error.body
            return await handler(_ParsedRequest(request, model))

        return with_json if self.body_field else handler

    async def model_of(self, request: Request, text: bytes) -> Any:
        """The JSON itself is left in `state.json`."""
        if len(text) <= _QUICK_JSON_BYTES:
            return self._checked(request, text)
        runtime: Runtime = request.app.state.runtime
        return await runtime.planners.run(
            request.state.grant.tenant.name, self._checked, request, text
        )

    def _checked(self, request: Request, text: bytes) -> Any:
        assert self.body_field is not None
        try:
            request.state.json = value = json.loads(text.strip() or "{}")
        except ValueError as error:
            raise invalid("body", f"the body is not JSON: {error}") from error
        except RecursionError:
            raise _too_deep(limits_of(request)) from None
        model, failures = self.body_field.validate(value, loc=("body",))
        if failures:
            # No model is as deep as the least limit, so only now is there a need to look.
            _check_depth(value, limits_of(request))
            raise RequestValidationError(failures, body=value)
        return model


class _ParsedRequest(Request):
    """Hands FastAPI a finished model, which it lets through."""

    def __init__(self, request: Request, model: Any) -> None:
        headers = [header for header in request.scope["headers"] if header[0] != b"content-type"]
        request.scope["headers"] = [*headers, (b"content-type", b"application/json")]
        super().__init__(request.scope, request.receive)
        self._model = model

    async def body(self) -> bytes:
        return b"parsed"

    async def json(self) -> Any:
        return self._model


def _check_depth(value: Any, limits: Limits) -> None:
    level: list[Any] = [[value]]
    for _ in range(limits.max_json_depth + 1):
        members = chain.from_iterable(it.values() if type(it) is dict else it for it in level)
        if not (level := [it for it in members if type(it) in (list, dict)]):
            return
    raise _too_deep(limits)


def _too_deep(limits: Limits) -> BlitError:
    detail = f"the JSON is nested more than {limits.max_json_depth} deep (max_json_depth)"
    return invalid("body", detail)
