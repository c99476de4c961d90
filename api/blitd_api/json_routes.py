"""Routes whose body is JSON, alone or beside files."""

import json
from collections.abc import Callable, Coroutine
from functools import partial
from itertools import chain
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from starlette.datastructures import FormData, UploadFile

from blitd.model.access import Role
from blitd.model.errors import invalid
from blitd.model.limits import Limits
from blitd.runtime.runtime import Runtime
from blitd_api.bodies import is_multipart, limits_of, multipart_form, whole_body

_QUICK_JSON_BYTES = 16 << 10
"""A larger body is checked in a thread, so that other requests go on meanwhile."""


class _ParsedRequest(Request):
    """A request whose JSON has been read, and that says so in its content type."""

    def __init__(self, request: Request, text: bytes | str, field: Any) -> None:
        headers = [header for header in request.scope["headers"] if header[0] != b"content-type"]
        request.scope["headers"] = [*headers, (b"content-type", b"application/json")]
        super().__init__(request.scope, request.receive)
        self.state.json = self._value = _parse_json(text, limits_of(request))
        if len(text) > _QUICK_JSON_BYTES:
            # FastAPI would check it on the event loop, but lets a finished model through.
            self._value, failures = field.validate(self._value, loc=("body",))
            if failures:
                raise RequestValidationError(failures, body=self.state.json)

    async def body(self) -> bytes:
        return b"parsed"

    async def json(self) -> Any:
        return self._value


def _parse_json(text: bytes | str, limits: Limits) -> Any:
    detail = f"the JSON is nested more than {limits.max_json_depth} deep (max_json_depth)"
    try:
        value = json.loads(text.strip() or "{}")
    except ValueError as error:
        raise invalid("body", f"the body is not JSON: {error}") from error
    except RecursionError:
        raise invalid("body", detail) from None
    level: list[Any] = [[value]]
    for _ in range(limits.max_json_depth + 1):
        members = chain.from_iterable(it.values() if type(it) is dict else it for it in level)
        if not (level := [it for it in members if type(it) in (list, dict)]):
            return value
    raise invalid("body", detail)


Handler = Callable[[Request], Coroutine[Any, Any, Response]]


class JsonRoute(APIRoute):
    """Reads a typed body as JSON whatever its content type, so that `curl -d` works."""

    def get_route_handler(self) -> Handler:
        handler = super().get_route_handler()

        async def with_json(request: Request) -> Response:
            return await self.answer(request, handler)

        return with_json if self.body_field else handler

    async def answer(self, request: Request, handler: Handler) -> Response:
        return await handler(
            await self.parsed(request, await whole_body(request, "max_json_bytes"))
        )

    async def parsed(self, request: Request, text: bytes | str) -> Request:
        parse = partial(_ParsedRequest, request, text, self.body_field)
        if len(text) <= _QUICK_JSON_BYTES:
            return parse()
        runtime: Runtime = request.app.state.runtime
        return await runtime.planners.run(request.state.grant.tenant.name, parse)


class BatchRoute(JsonRoute):
    """Also takes multipart: the part `batch` is the JSON, and `state.files` gets the others."""

    async def answer(self, request: Request, handler: Handler) -> Response:
        request.state.grant.require(Role.WRITE)
        request.state.files = {}
        if not is_multipart(request):
            return await super().answer(request, handler)
        async with multipart_form(request) as form:
            for name, part in form.multi_items():
                if len(form.getlist(name)) > 1:
                    raise invalid("body", f"more than one part is named {name!r:.80}")
                if name != "batch":
                    if not isinstance(part, UploadFile):
                        raise invalid("body", f"the part {name!r:.80} needs a file name")
                    request.state.files[name] = part.file
            return await handler(await self.parsed(request, await _batch_text(request, form)))


async def _batch_text(request: Request, form: FormData) -> bytes | str:
    if (batch := form.get("batch")) is None:
        raise invalid("batch", "a multipart batch needs its JSON in a part named batch")
    if isinstance(batch, str):
        return batch.encode()
    limits_of(request).check("max_json_bytes", batch.size or 0, "the bytes of the part batch")
    return await batch.read()
