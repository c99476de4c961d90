"""Reads request bodies, each within its limit."""

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager
from tempfile import SpooledTemporaryFile
from typing import BinaryIO, cast

from fastapi import Request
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
    return Body(request.stream(), None if declared is None else int(declared))


def limits_of(request: Request) -> Limits:
    return cast(Limits, request.app.state.runtime.settings)


async def _bounded(request: Request, limit: str) -> AsyncGenerator[bytes, None]:
    limits, body, received = limits_of(request), raw_body(request), 0
    limits.check(limit, body.length or 0, "the body's bytes")
    async for chunk in body.chunks:
        received += len(chunk)
        limits.check(limit, received, "the body's bytes")
        yield chunk


async def whole_body(request: Request, limit: str) -> bytes:
    return b"".join([chunk async for chunk in _bounded(request, limit)])


def is_multipart(request: Request) -> bool:
    return request.headers.get("content-type", "").lower().startswith("multipart/form-data")


class _Parser(MultiPartParser):
    spool_max_size = _SPOOL_BYTES
    is_complete = False
    _received = 0

    def on_part_data(self, data: bytes, start: int, end: int) -> None:
        self._received += end - start
        if self._received > _SPOOL_BYTES:
            # However many parts follow, they wait on disk.
            self.spool_max_size = 1
        super().on_part_data(data, start, end)

    def on_end(self) -> None:
        self.is_complete = True


@asynccontextmanager
async def multipart_form(request: Request) -> AsyncIterator[FormData]:
    limits = limits_of(request)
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
    if is_multipart(request):
        async with multipart_form(request) as form:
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
