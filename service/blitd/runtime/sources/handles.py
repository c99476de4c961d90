"""Making and changing sources."""

from asyncio import to_thread
from functools import partial

from blitd.model.handles.handle import Handle, Kind
from blitd.model.images.requests import ImageChange
from blitd.model.sources.requests import SourceRequest
from blitd.plan.sources.described import with_source_meaning
from blitd.runtime.call import Call, check_kind
from blitd.runtime.handles import add_handle, patched_fields
from blitd.runtime.sources.reader import open_source


async def create_source(call: Call, request: SourceRequest) -> Handle:
    source = await open_source(call, request.store, request.path, request.series)
    return await add_handle(call, call.new_handle(source, request))


async def change_source(call: Call, id: str, change: ImageChange) -> Handle:
    check_kind(id, Kind.SOURCE)
    with_change = partial(with_source_meaning, meaning=change)
    return await to_thread(call.table.redescribe, id, with_change, **patched_fields(change))
