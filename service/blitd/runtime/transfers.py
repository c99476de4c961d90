"""Stored values in and out: raw, and as exported files."""

from collections.abc import AsyncIterable, AsyncIterator
from typing import NamedTuple

from blitd.model.choices import Container
from blitd.model.errors import BlitError, invalid
from blitd.model.files.output import Output
from blitd.model.files.requests import ExportQuery
from blitd.model.images.image import Image
from blitd.model.images.requests import DataQuery
from blitd.plan.batches.builder import Plan
from blitd.plan.files.export import plan_export
from blitd.plan.images.transfers import RawBox, raw_box
from blitd.runtime.call import Call
from blitd.runtime.download import Download


class Body(NamedTuple):
    chunks: AsyncIterable[bytes]
    length: int | None
    """What the client declared, if it did."""
    required_versions: frozenset[int] | None = None
    """Of the memory that it is written to."""


async def upload(call: Call, box: RawBox, body: Body, plan: Plan | None = None) -> int:
    """Stage the body, and write it only once its last byte is in. `plan` comes first.

    Gives the memory's new version.
    """
    if body.length is not None and body.length not in box.lengths:
        raise _wrong_length(body.length, box)
    plan, task = plan or Plan(), await call.begin()
    staging = plan.staging()
    await task.client.upload(staging, body.length or box.lengths[-1], _counted(body, box))
    plan.copy(box.body._replace(memory=staging), box.stored)
    if body.required_versions is not None:
        plan.batch.required_versions[box.stored.memory] = body.required_versions
    return (await task.run(plan)).contents[box.stored.memory].version


async def download(call: Call, box: RawBox) -> Download:
    """Stream a snapshot, in which all padding is zeros."""
    plan, size = Plan(), box.lengths[-1]
    plan.copy(box.stored, box.body._replace(memory=plan.output(size)))
    return await (await call.begin()).fetch_answer(plan, Output(Container.RAW, (size,)))


async def _counted(body: Body, box: RawBox) -> AsyncIterator[bytes]:
    received = 0
    async for chunk in body.chunks:
        received += len(chunk)
        if received > box.lengths[-1]:
            raise _wrong_length(f"more than {box.lengths[-1]}", box)
        yield chunk
    if received not in box.lengths:
        raise _wrong_length(received, box)


def _wrong_length(length: int | str, box: RawBox) -> BlitError:
    expected = " or ".join(map(str, box.lengths))
    return invalid("body", f"the body has {length} bytes, but {expected} are expected")


async def write_pixels(call: Call, image: Image, query: DataQuery, body: Body) -> int:
    return await upload(call, raw_box(image, query), body)


async def read_pixels(call: Call, image: Image, query: DataQuery) -> Download:
    return await download(call, raw_box(image, query))


async def export(call: Call, image: Image, container: Container, query: ExportQuery) -> Download:
    plan = Plan(call.limits)
    output = plan_export(plan, image, query, container)
    return await (await call.begin()).fetch_answer(plan, output)
