"""Reads request bodies, each within its limit: JSON, one file, or a batch with files."""

import asyncio
import json
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from tempfile import SpooledTemporaryFile
from typing import Any, BinaryIO, cast

from fastapi import Request, Response
from fastapi.routing import APIRoute
from python_multipart.exceptions import FormParserError
from starlette.datastructures import FormData, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from blitd.model.errors import invalid
from blitd.model.limits import Limits
from blitd.runtime.transfers import Body
from blitd.store.pixels import disk_errors

_SPOOL_BYTES = 32 << 20
"""A larger file waits for its decoder on disk."""


def raw_body(request: Request) -> Body:
    declared = request.headers.get("content-length")
    return Body(_without_stalls(request), None if declared is None else int(declared))


async def _without_stalls(request: Request) -> AsyncIterator[bytes]:
    """A client that stops sending must not keep its place at the device."""
    chunks, seconds = request.stream(), _limits(request).max_idle_seconds
    while True:
        try:
            async with asyncio.timeout(seconds):
                chunk = await anext(chunks, None)
        except TimeoutError:
            detail = f"the body stalled for {seconds:g} s (max_idle_seconds)"
            raise invalid("body", detail) from None
        if chunk is None:
            return
        yield chunk


def _limits(request: Request) -> Limits:
    return cast(Limits, request.app.state.runtime.settings)


async def _bounded(request: Request, limit: str) -> AsyncGenerator[bytes, None]:
    body, received = raw_body(request), 0
    _limits(request).check(limit, body.length or 0, "the body's bytes")
    async for chunk in body.chunks:
        received += len(chunk)
        _limits(request).check(limit, received, "the body's bytes")
        yield chunk


async def whole_body(request: Request, limit: str) -> bytes:
    return b"".join([chunk async for chunk in _bounded(request, limit)])


def _is_multipart(request: Request) -> bool:
    return request.headers.get("content-type", "").lower().startswith("multipart/form-data")


class _Parser(MultiPartParser):
    spool_max_size = _SPOOL_BYTES
    is_complete = False

    def on_end(self) -> None:
        self.is_complete = True


@asynccontextmanager
async def _form(request: Request) -> AsyncIterator[FormData]:
    limits = _limits(request)
    parser = _Parser(
        request.headers,
        _bounded(request, "max_file_bytes"),
        max_files=limits.max_temps + 1,
        max_fields=limits.max_temps + 1,
        max_part_size=limits.max_json_bytes,
    )
    try:
        with disk_errors():
            form = await parser.parse()
    except (MultiPartException, FormParserError) as error:
        raise invalid("body", f"the multipart body is refused: {error}") from error
    try:
        if not parser.is_complete:
            raise invalid("body", "the multipart body is cut off before its closing boundary")
        yield form
    finally:
        await form.close()


async def uploaded_file(request: Request) -> AsyncIterator[BinaryIO]:
    """The body itself, or its one file part. It is also in `state.files`."""
    if _is_multipart(request):
        async with _form(request) as form:
            parts = [part for _, part in form.multi_items()]
            if len(parts) != 1 or not isinstance(parts[0], UploadFile):
                detail = f"one part is expected, with a file name; the body has {list(form)!s:.200}"
                raise invalid("body", detail)
            request.state.files = {"": parts[0].file}
            yield parts[0].file
        return
    with SpooledTemporaryFile(_SPOOL_BYTES) as spool:
        upload = UploadFile(cast(BinaryIO, spool))
        with disk_errors():
            async for chunk in _bounded(request, "max_file_bytes"):
                await upload.write(chunk)
        request.state.files = {"": upload.file}
        yield upload.file


class _ParsedRequest(Request):
    """A request whose JSON has been read, and that says so in its content type."""

    def __init__(self, request: Request, text: bytes | str) -> None:
        headers = [header for header in request.scope["headers"] if header[0] != b"content-type"]
        request.scope["headers"] = [*headers, (b"content-type", b"application/json")]
        super().__init__(request.scope, request.receive)
        try:
            self.state.json = json.loads(text.strip() or "{}")
        except (ValueError, RecursionError) as error:
            raise invalid("body", f"the body is not JSON: {error}") from error

    async def body(self) -> bytes:
        return b"parsed"

    async def json(self) -> Any:
        return self.state.json


Handler = Callable[[Request], Coroutine[Any, Any, Response]]


class JsonRoute(APIRoute):
    """Reads a typed body as JSON whatever its content type, so that `curl -d` works."""

    def get_route_handler(self) -> Handler:
        handler = super().get_route_handler()

        async def with_json(request: Request) -> Response:
            return await self.answer(request, handler)

        return with_json if self.body_field else handler

    async def answer(self, request: Request, handler: Handler) -> Response:
        return await handler(_ParsedRequest(request, await whole_body(request, "max_json_bytes")))


class BatchRoute(JsonRoute):
    """Also takes multipart: the part `batch` is the JSON, and `state.files` gets the others."""

    async def answer(self, request: Request, handler: Handler) -> Response:
        request.state.files = {}
        if not _is_multipart(request):
            return await super().answer(request, handler)
        async with _form(request) as form:
            for name, part in form.multi_items():
                if len(form.getlist(name)) > 1:
                    raise invalid("body", f"more than one part is named {name!r:.80}")
                if name != "batch":
                    if not isinstance(part, UploadFile):
                        raise invalid("body", f"the part {name!r:.80} needs a file name")
                    request.state.files[name] = part.file
            return await handler(_ParsedRequest(request, await _batch_text(request, form)))


async def _batch_text(request: Request, form: FormData) -> bytes | str:
    if (batch := form.get("batch")) is None:
        raise invalid("batch", "a multipart batch needs its JSON in a part named batch")
    if isinstance(batch, str):
        return batch.encode()
    _limits(request).check("max_json_bytes", batch.size or 0, "the bytes of the part batch")
    return await batch.read()
