"""Measurements of images, which are cached until the next write."""

import asyncio
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from blitd.model.images.image import Image
from blitd.model.render.requests import StatsQuery
from blitd.plan.batches.builder import Plan
from blitd.plan.render.stats import ChannelStats, plan_stats, read_stats
from blitd.runtime.call import Call
from blitd.runtime.handles import with_current_versions


@dataclass
class Measurement:
    version: int | None = None
    value: Any = None
    measuring: asyncio.Lock = field(default_factory=asyncio.Lock)
    """A viewer asks for many tiles at once, and one of them measures for all."""

    def holds_since(self, version: int | None) -> bool:
        return version is not None and self.version is not None and self.version >= version


def measurement_of(image: Image, key: object) -> Measurement:
    """An image names its memory, and neither that name nor a version of it is ever used again."""
    # As text, a NaN equals itself.
    return _measurement(repr((image, key)))


@lru_cache(maxsize=256)
def _measurement(_name: str) -> Measurement:
    return Measurement()


async def current_version(call: Call, image: Image) -> int | None:
    """None where a crash has lost the contents, so that nothing cached may stand in for them."""
    handles = [it for it in call.handles.values() if it.descriptor.memory == image.memory]
    [handle] = await with_current_versions(call, handles[:1])
    return handle.allocation.version if handle.allocation and not handle.is_lost else None


async def stats(call: Call, image: Image, query: StatsQuery) -> list[ChannelStats]:
    plan = Plan()
    output = plan_stats(plan, image, query)
    version, cached = await current_version(call, image), measurement_of(image, query)
    async with cached.measuring:
        if not cached.holds_since(version):
            totals = await (await call.begin()).fetch(plan, output)
            cached.value = read_stats(image, await totals.array())
            cached.version = totals.outcome.contents[image.memory].version
        channels: list[ChannelStats] = cached.value
        return channels
