"""The stream of what happens to the caller's handles."""

import json
from collections import deque
from dataclasses import dataclass
from typing import Literal, Self

import httpx

from blitd_client._modes import Mode, Scoped, finish
from blitd_client._wire import Reader, Wire
from blitd_client.errors import Unreachable
from blitd_client.types import JobState


@dataclass(frozen=True)
class Event:
    type: Literal["created", "changed", "written", "deleted", "job"]
    id: str
    kind: str
    version: int | None = None
    state: JobState | None = None


class Events(Scoped[Mode]):
    """Hears all that happens from the start of its `with` block; writes may coalesce. It never
    reconnects, since that would hide a gap: iteration raises `Unreachable` if the stream ends."""

    _response: httpx.Response
    _read: Reader | None = None

    def __init__(self, wire: Wire) -> None:
        super().__init__(wire)
        self._lines: deque[bytes] = deque()
        self._unfinished_line = b""
        self._fields: dict[bytes, bytes] = {}

    async def _enter(self) -> None:
        request = self._wire.request("GET", "/v1/events")
        request.extensions["timeout"] = {**request.extensions["timeout"], "read": None}
        self._response = await self._wire.open(request)
        if not self._response.is_success:
            await self._wire.collect(self._response)
        self._read = self._wire.reader(self._response)

    async def _exit(self) -> None:
        self._read = None
        await self._wire.close(self._response)

    async def _line(self) -> bytes:
        if not self._read:
            raise RuntimeError("events are read inside their `with` block")
        while not self._lines:
            if (chunk := await self._read()) is None:
                raise Unreachable(f"blitd at {self._wire.url} ended the event stream")
            *lines, self._unfinished_line = (self._unfinished_line + chunk).split(b"\n")
            self._lines.extend(lines)
        return self._lines.popleft().rstrip(b"\r")

    async def _next(self) -> Event:
        while (line := await self._line()) or b"data" not in self._fields:
            name, _, value = line.partition(b":")
            self._fields[name] = value.strip()
        fields, self._fields = self._fields, {}
        data = json.loads(fields[b"data"]) | {"type": fields[b"event"].decode()}
        return Event(**{name: data.get(name) for name in Event.__annotations__})

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Event:
        self._expect(blocking=True, statement="for")
        return finish(self._next())

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Event:
        self._expect(blocking=False, statement="for")
        return await self._next()
