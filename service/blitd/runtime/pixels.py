"""An image's pixels in and out: raw, and as files."""

from blitd.model.choices import Container
from blitd.model.image import Image
from blitd.model.requests.fields import BoxRequest
from blitd.model.requests.images import DataQuery
from blitd.plan.builder import Plan
from blitd.plan.export import plan_export
from blitd.plan.transfers import raw_box
from blitd.runtime.call import Call
from blitd.runtime.download import Download
from blitd.runtime.transfers import Body, download, upload


async def write_pixels(call: Call, image: Image, query: DataQuery, body: Body) -> None:
    await upload(call, raw_box(image, query), body)


async def read_pixels(call: Call, image: Image, query: DataQuery) -> Download:
    return await download(call, raw_box(image, query))


async def export(call: Call, image: Image, container: Container, box: BoxRequest) -> Download:
    plan = Plan()
    output = plan_export(plan, image, box, container)
    return await (await call.begin()).fetch(plan, output)
