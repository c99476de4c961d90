"""An image's pixels in and out: raw, exported and rendered."""

import hashlib
from importlib.metadata import version
from typing import BinaryIO

from blitd.model.choices import Container
from blitd.model.image import Image
from blitd.model.requests.fields import BoxRequest
from blitd.model.requests.images import DataQuery, ImportOptions, RenderQuery
from blitd.plan.builder import Plan
from blitd.plan.export import plan_export
from blitd.plan.render import plan_render
from blitd.plan.selection import select
from blitd.plan.transfers import raw_box
from blitd.runtime.call import Call
from blitd.runtime.handles import with_current_versions
from blitd.runtime.task import Download
from blitd.runtime.transfers import Body, download, upload

_RELEASE = version("blitd")


async def write_pixels(call: Call, image: Image, query: DataQuery, body: Body) -> None:
    await upload(call, raw_box(image, query), body)


async def read_pixels(call: Call, image: Image, query: DataQuery) -> Download:
    return await download(call, raw_box(image, query))


async def export(call: Call, image: Image, container: Container, box: BoxRequest) -> Download:
    plan = Plan()
    output = plan_export(plan, select(image, box), container)
    return await (await call.begin()).fetch(plan, output)


async def render(
    call: Call, image: Image, container: Container, query: RenderQuery, held: list[str]
) -> tuple[str, Download | None]:
    """The picture's tag, and the picture unless the client holds that tag already."""

    def tag(version: int) -> str:
        inputs = _RELEASE, image, version, container, query
        return hashlib.blake2b(repr(inputs).encode(), digest_size=16).hexdigest()

    plan = Plan()
    output = plan_render(plan, image, query, container, call.limits)
    if held:
        for handle in await with_current_versions(call, list(call.handles.values())):
            if handle.allocation and {"*", tag(handle.allocation.version)} & set(held):
                return tag(handle.allocation.version), None
    picture = await (await call.begin()).fetch(plan, output)
    return tag(picture.outcome.versions[image.memory]), picture


async def render_file(
    call: Call, file: BinaryIO, container: Container, query: RenderQuery
) -> Download:
    plan, task = Plan(), await call.begin()
    image = await task.stage_file(plan, file, ImportOptions())
    return await task.fetch(plan, plan_render(plan, image, query, container, call.limits))
