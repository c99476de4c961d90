"""Pictures to look at."""

import hashlib
from importlib.metadata import version
from typing import BinaryIO

from blitd.model.choices import Container
from blitd.model.image import Image
from blitd.model.requests.images import ImportOptions
from blitd.model.requests.renders import RenderQuery
from blitd.plan.builder import Plan
from blitd.plan.render import plan_render
from blitd.runtime.call import Call
from blitd.runtime.handles import with_current_versions
from blitd.runtime.task import Download

_RELEASE = version("blitd")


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
