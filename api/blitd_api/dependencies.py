"""What routes are handed. A route's choice of call says who may use it."""

from collections.abc import AsyncIterator
from typing import Annotated, Any, BinaryIO, cast

from fastapi import Depends, Request

from blitd.model.sharing.access import Role
from blitd.runtime.call import Call
from blitd.runtime.runtime import Runtime
from blitd_api.multipart import uploaded_file


async def _runtime(request: Request) -> Runtime:
    return cast(Runtime, request.app.state.runtime)


def _call(role: Role | None = None, *, or_link: bool = False) -> Any:
    async def open_call(request: Request) -> AsyncIterator[Call]:
        by_method = Role.READ if request.method in ("GET", "HEAD") else Role.WRITE
        request.state.grant.require(role or by_method, or_link=or_link)
        async with Call(await _runtime(request), request.state.grant) as call:
            request.state.call = call
            call.caller.wants_body = request.method != "HEAD"
            yield call

    return Depends(open_call)


TheRuntime = Annotated[Runtime, Depends(_runtime)]
ThisCall = Annotated[Call, _call()]
"""Any key may GET; the other methods need one that may write."""
ReadingCall = Annotated[Call, _call(Role.READ)]
"""For a POST that changes nothing."""
WritingCall = Annotated[Call, _call(Role.WRITE)]
"""For a GET that shows more than a read key may see."""
LinkedCall = Annotated[Call, _call(Role.READ, or_link=True)]
AdminCall = Annotated[Call, _call(Role.ADMIN)]
UploadedFile = Annotated[BinaryIO, Depends(uploaded_file)]
