"""Ends a request when its client has gone, its time is up, or the service cannot wait for it."""

import asyncio

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from blitd.model.errors import BlitError, Code
from blitd.model.limits import Limits
from blitd_api.problems import problem_response

# Most requests are over sooner, and so need no task to watch them.
_LOOK_SECONDS = 0.05


class Lifetime:
    def __init__(self, app: ASGIApp, limits: Limits) -> None:
        self._app = app
        self._limits = limits

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        return await _Watched(scope, receive, send, self._limits).run(self._app)


class _Watched:
    def __init__(self, scope: Scope, receive: Receive, send: Send, limits: Limits) -> None:
        self._scope, self._receive, self._send, self._limits = scope, receive, send, limits
        self._loop = asyncio.get_running_loop()
        self._deadline = self._loop.time() + limits.max_request_seconds
        headers = Headers(scope=scope)
        is_bodiless = (
            headers.get("content-length", "0") == "0" and "transfer-encoding" not in headers
        )
        # The watcher may take an empty body's message, so the route is given one of our own.
        self._owes_empty_body = self._has_body = is_bodiless
        self._has_begun = False
        self._sending_since: float | None = None
        self._watcher: asyncio.Task[None] | None = None
        self._is_gone = False
        self._is_cut = False

    async def run(self, app: ASGIApp) -> None:
        task = asyncio.current_task()
        assert task is not None
        self._timer = self._loop.call_later(_LOOK_SECONDS, self._look, task)
        try:
            await app(self._scope, self._watched_receive, self._watched_send)
        except asyncio.CancelledError:
            if not self._has_begun and not self._is_gone:
                await problem_response(self._cause())(self._scope, self._receive, self._send)
            elif not self._is_cut:
                raise
        finally:
            self._timer.cancel()
            if self._watcher:
                self._watcher.cancel()

    def _cause(self) -> BlitError:
        if not self._is_cut:
            # The server cancels what is still running when `drain_seconds` are up.
            return BlitError(Code.DEVICE_UNAVAILABLE, "the service stopped before this was done")
        detail = f"the request took over {self._limits.max_request_seconds:g} s"
        return BlitError(Code.DEADLINE_EXCEEDED, f"{detail} (max_request_seconds)")

    def _look(self, task: asyncio.Task[None]) -> None:
        now = self._loop.time()
        if self._has_body and self._watcher is None:
            self._watcher = asyncio.create_task(self._await_disconnect())
        # A batch that was past giving up is still answered, so only a stall cuts a second time.
        is_over = not self._is_cut and (self._is_gone or now > self._deadline)
        if is_over or now - (self._sending_since or now) > self._limits.max_idle_seconds:
            self._is_cut = True
            task.cancel()
        self._timer = self._loop.call_later(_LOOK_SECONDS, self._look, task)

    async def _await_disconnect(self) -> None:
        while (await self._receive())["type"] != "http.disconnect":
            pass
        # The same message follows a complete answer, whose clean-up must not be cut.
        self._is_gone = not self._has_begun

    async def _watched_receive(self) -> Message:
        if self._owes_empty_body:
            self._owes_empty_body = False
            return {"type": "http.request", "body": b"", "more_body": False}
        message = await self._receive()
        self._has_body |= not message.get("more_body")
        return message

    async def _watched_send(self, message: Message) -> None:
        self._has_begun, self._sending_since = True, self._loop.time()
        try:
            await self._send(message)
        finally:
            self._sending_since = None
