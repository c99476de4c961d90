"""Answers the requests that a stopping service could not wait for."""

from asyncio import CancelledError

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from blitd.model.errors import BlitError, Code
from blitd_api.problems import problem_response


class AnswerWhenCutShort:
    """The server cancels what is still running when `drain_seconds` are up."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        has_begun = False

        async def watched_send(message: Message) -> None:
            nonlocal has_begun
            has_begun = True
            await send(message)

        try:
            await self._app(scope, receive, watched_send)
        except CancelledError:
            if has_begun:
                raise
            error = BlitError(Code.DEVICE_UNAVAILABLE, "the service stopped before this was done")
            await problem_response(error)(scope, receive, send)
