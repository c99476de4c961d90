"""Making images."""

import os
from asyncio import to_thread
from functools import partial
from typing import BinaryIO

from blitd.model.errors import BlitError, Code, invalid, within
from blitd.model.handles.handle import Handle, Kind, new_memory_id
from blitd.model.images.image import Image
from blitd.model.images.requests import (
    ImageChange,
    ImageMemory,
    ImageRequest,
    ImportQuery,
    ViewRequest,
)
from blitd.plan.batches.builder import Plan
from blitd.plan.files.imports import imported_image, plan_import
from blitd.plan.images.descriptors import plan_image, plan_image_over
from blitd.plan.images.meaning import with_meaning
from blitd.plan.images.views import plan_view
from blitd.runtime.call import Call, check_kind
from blitd.runtime.handles import add_handle, patched_fields, with_current_versions
from blitd.runtime.stored_files import fetch_files


async def create_image(call: Call, request: ImageRequest) -> Handle:
    image = await new_image(call, request)
    return await add_image(call, image, request, call.new_handle(image, request))


async def new_image(call: Call, request: ImageRequest) -> Image:
    """Check a descriptor, and make nothing yet."""
    if request.memory is None:
        return plan_image(request, new_memory_id())
    return await _over_buffer(call, request, request.memory)


async def add_image(call: Call, image: Image, request: ImageRequest, *handles: Handle) -> Handle:
    """Record the handles of a new image, and make its memory if it has its own."""
    if image.buffer:
        return await add_handle(call, *handles, beside=image.buffer)
    task = await call.begin(request.device, image.size)
    return await task.create(Plan(), image.size, request.durability, *handles)


async def create_view(call: Call, id: str, request: ViewRequest) -> Handle:
    view = plan_view(await call.get(id, Image), request)
    return await add_handle(call, call.new_handle(view, request), beside=id)


async def change_image(call: Call, id: str, change: ImageChange) -> Handle:
    check_kind(id, Kind.IMAGE)
    with_change = partial(with_meaning, meaning=change)
    changed = await to_thread(call.table.redescribe, id, with_change, **patched_fields(change))
    [handle] = await with_current_versions(call, [changed])
    return handle


async def import_image(call: Call, file: BinaryIO, query: ImportQuery) -> Handle:
    """`file` is the request's body."""
    if query.is_stored:
        if file.seek(0, os.SEEK_END):
            raise invalid("body", "an import has a body, or a store and a path, but not both")
        [file] = await fetch_files(call, {"": query})
    plan, task = Plan(), await call.begin(query.device)
    staged = await task.stage_file(plan, file, query)
    image = imported_image(staged, query, new_memory_id())
    plan_import(plan, staged, image)
    handle = call.new_handle(image, query)
    return await task.create(plan, image.size, query.durability, handle)


async def _over_buffer(call: Call, request: ImageRequest, placed: ImageMemory) -> Image:
    if placed.buffer is None:
        raise invalid("memory.buffer", "an image with `memory` needs the buffer to lie over")
    with within("memory"):
        buffer = (await call.scope(placed.buffer)).buffer(placed.buffer)
    allocation = call.handles[placed.buffer].allocation
    assert allocation is not None
    if request.device not in (None, allocation.device.id):
        detail = f"the buffer is on {allocation.device.id}, not on {request.device!r:.80}"
        raise BlitError(Code.DEVICE_MISMATCH, detail, "device")
    if "durability" in request.model_fields_set and request.durability != allocation.durability:
        raise invalid("durability", f"the image shares its buffer's, {allocation.durability}")
    return plan_image_over(request, placed, buffer)
