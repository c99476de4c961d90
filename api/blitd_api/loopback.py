"""Keeps the service to this machine's own user agents.

Binding to loopback is not enough: any web page can make a browser send requests there, under its
own origin or under a host name that it has pointed at 127.0.0.1.
"""

import re

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from blitd.model.errors import BlitError, Code
from blitd_api.addresses import is_loopback
from blitd_api.problems import problem_response

_AUTHORITY = re.compile(r"(?:\[([^\]]+)\]|([^:]+))(?::[0-9]*)?")


class LoopbackOnly:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and (detail := _refusal(Headers(scope=scope))):
            await problem_response(BlitError(Code.FORBIDDEN, detail))(scope, receive, send)
        else:
            await self._app(scope, receive, send)


def _refusal(headers: Headers) -> str | None:
    host = headers.get("host", "")
    match = _AUTHORITY.fullmatch(host)
    if not match or not is_loopback(match[1] or match[2]):
        return f"the Host {host!r:.80} is foreign: this service answers only on loopback"
    for origin in headers.getlist("origin"):
        if origin.lower() != f"http://{host.lower()}":
            return f"the Origin {origin!r:.80} is foreign: only this service's own pages may call"
    return None
