"""Gives `Server-Timing` to every answer that waited for a device, unless it has its own."""

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from blitd_api.answers import server_timing

_HEADER = b"server-timing"


class ServerTiming:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_timed(message: Message) -> None:
            call = scope["state"].get("call") if message["type"] == "http.response.start" else None
            if call and call.caller.times and _HEADER not in dict(message["headers"]):
                [times] = server_timing(*call.caller.times).values()
                message["headers"] = [*message["headers"], (_HEADER, times.encode())]
            await send(message)

        await self._app(scope, receive, send_timed)
