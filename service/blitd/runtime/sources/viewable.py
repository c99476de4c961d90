"""A source as something to look at."""

import hashlib
from collections.abc import AsyncIterator, Collection
from dataclasses import replace
from typing import NamedTuple

from blitd.model.images.image import Image
from blitd.model.render.requests import StatsQuery
from blitd.model.sources.source import Source
from blitd.plan.batches.builder import Plan
from blitd.plan.render.spec import RenderSpec
from blitd.plan.sources.described import part_of, source_revision, stand_in
from blitd.plan.sources.pyramid import ZOOM_IN, part_shown
from blitd.pool.transport import Chunk
from blitd.runtime.call import Call
from blitd.runtime.download import Download
from blitd.runtime.renders import Rendered, picture_tag, planned_picture
from blitd.runtime.sources.measures import auto_windows, source_stats
from blitd.runtime.sources.texels import SourceTexels, check_fits_a_device
from blitd.runtime.viewable import Measured, Shown


class ViewedSource(NamedTuple):
    texels: SourceTexels
    source: Source

    @property
    def image(self) -> Image:
        return stand_in(self.source.shape)

    async def revision(self) -> str:
        return source_revision(self.source)

    async def show(self, spec: RenderSpec, held: Collection[str]) -> Shown:
        texels, shape, call = self.texels, self.source.shape, self.texels.call
        # A Zarr's chunks can change unnoticed, so only its picture tells whether it is the same.
        revision = source_revision(self.source) if self.source.type == "tiff" else None
        tag = revision and picture_tag(spec, revision)
        if tag and (tag in held or "*" in held):
            return Shown(Rendered(tag, None), revision)

        part, viewport = part_shown(shape, spec)
        texels.check_cost([part], ZOOM_IN)
        await check_fits_a_device(call, part.texels * shape.format.element_size, ZOOM_IN)
        windows, estimate = await auto_windows(texels, spec)
        plan, known = Plan(), spec.with_windows(windows)
        staged = part_of(spec.image, plan.constant(await texels.read(part)), part.extent)
        output = await planned_picture(call, plan, known.on(staged, viewport))
        picture = await (await call.begin()).fetch(plan, output)
        if not tag:
            tag, picture = await _with_digest(picture)
        is_held = tag in held or "*" in held
        window = known.reported_window if windows else None
        return Shown(Rendered(tag, None if is_held else picture, window), revision, estimate)

    async def measure(self, query: StatsQuery) -> Measured:
        return await source_stats(self.texels, query)


async def viewed_source(call: Call, id: str) -> ViewedSource:
    """Refused, as all else is, once the store is taken away or the file has changed."""
    source = await call.get(id, Source)
    return ViewedSource(await SourceTexels.open(call, source), source)


async def _with_digest(picture: Download) -> tuple[str, Download]:
    chunks = [chunk async for chunk in picture.chunks]
    digest = hashlib.blake2b(digest_size=16)
    for chunk in chunks:
        digest.update(chunk)

    async def again() -> AsyncIterator[Chunk]:
        for chunk in chunks:
            yield chunk

    return digest.hexdigest(), replace(picture, chunks=again())
