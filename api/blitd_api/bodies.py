"""Reads request bodies, each within its limit and its tenant's allowance."""

from collections.abc import AsyncIterator
from typing import cast

from fastapi import Request

from blitd.files.budget import Reservation
from blitd.runtime.call import Call
from blitd.runtime.transfers import Body
from blitd_api.versions import required_versions

SMALL_BODY_BYTES = 16 << 10
"""Such a body is not counted, so a tenant whose allowance is used up can still cancel or delete."""


def call_of(request: Request) -> Call:
    """A route checks its caller before it reads a body."""
    return cast(Call, request.state.call)


def raw_body(request: Request) -> Body:
    """For pixels, which stream to the worker and are counted there."""
    return Body(request.stream(), _declared_length(request), required_versions(request))


async def counted_chunks(request: Request, limit: str) -> AsyncIterator[bytes]:
    """A declared length is checked and counted before the first byte is asked for."""
    call, counted, received = call_of(request), 0, 0

    def count(size: int) -> None:
        nonlocal counted
        call.limits.check(limit, size, "the body's bytes")
        if size > max(counted, SMALL_BODY_BYTES):
            call.caller.in_flight.add(size - counted)
            counted = size

    count(_declared_length(request) or 0)
    async for chunk in request.stream():
        count(received := received + len(chunk))
        yield chunk


async def whole_body(request: Request, limit: str) -> bytes:
    call, chunks, received, room = call_of(request), [], 0, None
    async for chunk in counted_chunks(request, limit):
        received += len(chunk)
        if room is None and received > SMALL_BODY_BYTES:
            size = _declared_length(request) or getattr(call.limits, limit)
            room = await make_room_in_memory(call, limit, size)
        chunks.append(chunk)
    if room:
        room.shrink_to(received)
    return b"".join(chunks)


async def make_room_in_memory(call: Call, limit: str, size: int) -> Reservation:
    """What is parsed takes many times its bytes, so a tenant's large bodies wait for each other."""
    room = await call.runtime.whole_bodies[limit].reserve(size, call.caller.tenant)
    call.enter_context(room.held)
    return room


def _declared_length(request: Request) -> int | None:
    declared = request.headers.get("content-length")
    return None if declared is None else int(declared)
