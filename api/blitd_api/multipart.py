"""Takes a multipart body apart as it arrives."""

from collections.abc import AsyncGenerator, Callable, Collection
from contextlib import closing
from typing import BinaryIO, NamedTuple

from fastapi import Request
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from blitd.model.errors import invalid
from blitd.runtime.spool import Spool
from blitd_api.bodies import call_of, counted_chunks

PartCheck = Callable[[str, bool, Collection[str]], None]
"""Given a part's name, whether it has a file name, and the names before it. It may refuse them."""


class Part(NamedTuple):
    name: str
    start: int
    """In the spool."""
    end: int


def is_multipart(request: Request) -> bool:
    return request.headers.get("content-type", "").lower().startswith("multipart/form-data")


async def read_parts(
    request: Request, spool: Spool, check: PartCheck
) -> AsyncGenerator[Part, None]:
    """Gives each part as soon as it is whole. It is checked before any of its bytes are kept."""
    _, options = parse_options_header(request.headers["content-type"])
    if b"boundary" not in options:
        raise invalid("body", "the multipart body's Content-Type names no boundary")
    parts = _Parts(spool, check)
    try:
        parser = parts.parser(options[b"boundary"])
        async for chunk in counted_chunks(request, "max_file_bytes"):
            parser.write(chunk)
            await spool.make_room()
            while parts.whole:
                yield parts.whole.pop(0)
    except FormParserError as error:
        raise invalid("body", f"the multipart body is refused: {error}") from error
    if not parts.is_complete:
        raise invalid("body", "the multipart body is cut off before its closing boundary")
    await spool.finish()


async def uploaded_file(request: Request) -> BinaryIO:
    """The body itself, or its one file part. It is also in `state.files`."""
    call = call_of(request)
    spool = call.enter_context(closing(Spool(call.caller.in_flight)))
    if is_multipart(request):
        parts = [part async for part in read_parts(request, spool, _check_lone_file)]
        if not parts:
            raise invalid("body", "one part is expected, with a file name; the body has none")
        file = spool.section(parts[0].start, parts[0].end)
    else:
        async for chunk in counted_chunks(request, "max_file_bytes"):
            spool.append(chunk)
            await spool.make_room()
        await spool.finish()
        file = spool.section(0, spool.size)
    request.state.files = {"": file}
    return file


def _check_lone_file(name: str, is_file: bool, before: Collection[str]) -> None:
    if before or not is_file:
        detail = f"one part is expected, with a file name; the body has {[*before, name]!s:.200}"
        raise invalid("body", detail)


class _Parts:
    def __init__(self, spool: Spool, check: PartCheck) -> None:
        self.whole: list[Part] = []
        self._names: list[str] = []
        self.is_complete = False
        self._spool = spool
        self._check = check
        self._field = self._value = self._disposition = b""
        self._name, self._start = "", 0

    def parser(self, boundary: bytes) -> MultipartParser:
        return MultipartParser(
            boundary,
            {
                "on_header_field": self._add_to_field,
                "on_header_value": self._add_to_value,
                "on_header_end": self._end_header,
                "on_headers_finished": self._begin_part,
                "on_part_data": self._add_to_part,
                "on_part_end": self._end_part,
                "on_end": self._end,
            },
        )

    def _add_to_field(self, data: bytes, start: int, end: int) -> None:
        self._field += data[start:end]

    def _add_to_value(self, data: bytes, start: int, end: int) -> None:
        self._value += data[start:end]

    def _end_header(self) -> None:
        if self._field.lower() == b"content-disposition":
            self._disposition = self._value
        self._field = self._value = b""

    def _begin_part(self) -> None:
        _, options = parse_options_header(self._disposition)
        if b"name" not in options:
            raise invalid("body", "a part of the multipart body has no name")
        self._name, self._start = options[b"name"].decode(errors="replace"), self._spool.size
        self._disposition = b""
        self._check(self._name, b"filename" in options, self._names)

    def _add_to_part(self, data: bytes, start: int, end: int) -> None:
        self._spool.append(memoryview(data)[start:end])

    def _end_part(self) -> None:
        self._names.append(self._name)
        self.whole.append(Part(self._name, self._start, self._spool.size))

    def _end(self) -> None:
        self.is_complete = True
