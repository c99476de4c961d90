"""The stream of server-sent events."""

import json
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from typing import Any

from fastapi import Request
from fastapi.responses import StreamingResponse

from blitd.model.errors import BlitError
from blitd.model.handles.events import Event
from blitd.model.handles.handle import Kind
from blitd.runtime.call import Call
from blitd.runtime.event_bus import Listener, News
from blitd.runtime.threads import run_holding
from blitd_api.dependencies import LinkedCall
from blitd_api.routers import new_router

router = new_router("events")

_CHECK_SECONDS = 1
_KEEP_ALIVE_SECONDS = 15


class EventStream(StreamingResponse):
    media_type = "text/event-stream"


@router.get("/v1/events", response_class=EventStream)
async def stream_events(call: LinkedCall, request: Request) -> EventStream:
    """`created`, `changed`, `written`, `deleted` and `job`, for the caller's handles.

    Writes may coalesce. The stream ends rather than miss an event, so read the handles anew after
    each reconnection.
    """
    listener = await call.enter_async_context(call.runtime.events.listen(call.grant))
    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    return EventStream(_messages(call, listener, request.state.regrant), headers=headers)


async def _messages(
    call: Call, listener: Listener, regrant: Callable[[], Awaitable[Any]]
) -> AsyncIterator[str]:
    yield "retry: 1000\n: listening\n\n"
    spoke = time.monotonic()
    # It ends by itself before the request's deadline would break it off.
    end = spoke + 0.9 * call.limits.max_request_seconds
    with suppress(BlitError):
        while time.monotonic() < end and not (
            call.runtime.is_stopping() or listener.has_missed_some
        ):
            news = await listener.wait(min(_CHECK_SECONDS, end - time.monotonic()))
            # Its key may have been revoked, or its link have expired.
            await regrant()
            text = await _written_out(call, listener, news) if news else ""
            if text or time.monotonic() - spoke > _KEEP_ALIVE_SECONDS:
                yield text or ":\n\n"
                spoke = time.monotonic()


async def _written_out(call: Call, listener: Listener, news: News) -> str:
    """One write may be an event for thousands of handles, on each of many streams."""
    thread = await call.runtime.event_writers.take(1, call.caller.tenant)
    return await run_holding(thread, lambda: "".join(map(_message, listener.events_in(news))))


def _message(event: Event) -> str:
    kind = Kind(event.subject[:3]).name.lower()
    fields = {"id": event.subject, "kind": kind, "version": event.version, "state": event.state}
    data = {name: value for name, value in fields.items() if value is not None}
    return f"event: {event.name}\ndata: {json.dumps(data)}\n\n"
