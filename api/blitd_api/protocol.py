"""Uvicorn's HTTP, with bounds on the size of a request's head and on the time that it takes.

Uvicorn has no setting for the time, and one for the size only with its slower parser, h11.
Middleware sees a request only when its head is complete, so the bounds go in a protocol class.
"""

import asyncio
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from blitd.model.errors import BlitError, Code
from blitd_api.problems import MEDIA_TYPE, problem_response

_MOST_HEAD_BYTES = 64 << 10


def bounded_protocol(seconds: float) -> type[asyncio.Protocol]:
    class Bounded(HttpToolsProtocol):
        """No key has been seen before the head is complete, so anyone can send it."""

        _head_bytes: int | None = 0
        """None while a body is coming."""
        _timer: asyncio.TimerHandle | None = None

        def connection_made(self, transport: Any) -> None:
            super().connection_made(transport)
            self._start_timer()

        def connection_lost(self, exc: Exception | None) -> None:
            self._stop_timer()
            super().connection_lost(exc)

        def data_received(self, data: bytes) -> None:
            if self._head_bytes is not None:
                self._head_bytes += len(data)
            super().data_received(data)
            if (self._head_bytes or 0) > _MOST_HEAD_BYTES:
                self.send_400_response(f"The request's head is over {_MOST_HEAD_BYTES} bytes.")
            elif self._head_bytes:
                self._start_timer()
            elif self.cycle and self.cycle.response_complete:
                # This was the body of a request that was refused early. It has stopped Uvicorn's
                # timer for an idle connection, which only the end of an answer starts.
                self.timeout_keep_alive_task = self.loop.call_later(
                    self.timeout_keep_alive, self.timeout_keep_alive_handler
                )

        def send_400_response(self, msg: str) -> None:
            """Uvicorn's own is plain text, and lacks the `Cache-Control` of every other error."""
            body = problem_response(BlitError(Code.HEADER_UNSUPPORTED, msg)).body
            head = (
                "HTTP/1.1 400 Bad Request",
                f"content-type: {MEDIA_TYPE}",
                f"content-length: {len(body)}",
                "cache-control: no-store",
                "connection: close",
            )
            self.transport.write("\r\n".join((*head, "", "")).encode() + body)
            self.transport.close()

        def on_headers_complete(self) -> None:
            self._head_bytes = None
            self._stop_timer()
            super().on_headers_complete()

        def on_message_complete(self) -> None:
            self._head_bytes = 0
            super().on_message_complete()

        def _start_timer(self) -> None:
            self._timer = self._timer or self.loop.call_later(seconds, self.transport.close)

        def _stop_timer(self) -> None:
            if self._timer:
                self._timer.cancel()
            self._timer = None

    return Bounded
