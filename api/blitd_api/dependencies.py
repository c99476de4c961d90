"""What routes are handed."""

from collections.abc import AsyncIterator
from typing import Annotated, BinaryIO, cast

from fastapi import Depends, Request

from blitd.runtime.call import Call
from blitd.runtime.runtime import Runtime
from blitd_api.bodies import uploaded_file

DEFAULT_TENANT = "default"


async def _runtime(request: Request) -> Runtime:
    return cast(Runtime, request.app.state.runtime)


async def _call(request: Request) -> AsyncIterator[Call]:
    async with Call(await _runtime(request), DEFAULT_TENANT) as call:
        yield call


TheRuntime = Annotated[Runtime, Depends(_runtime)]
ThisCall = Annotated[Call, Depends(_call)]
ReadingCall = ThisCall
LinkedCall = ThisCall
UploadedFile = Annotated[BinaryIO, Depends(uploaded_file)]
