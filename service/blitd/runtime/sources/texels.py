"""Reads parts of a source: from the file's levels, or from those that are made of them."""

from collections.abc import Awaitable, Callable, Collection, Iterable
from functools import partial
from hashlib import blake2b
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from blitd.model.errors import BlitError, Code
from blitd.model.images.regions import PIECE_BYTES
from blitd.model.sources.source import Source, SourceShape
from blitd.plan.batches.builder import Plan
from blitd.plan.sources.halving import (
    before_halving,
    bounds_of,
    in_file,
    made_tile_size,
    nearest_inside,
    plan_halving,
)
from blitd.plan.sources.parts import Part, Rect, check_source_bytes
from blitd.runtime.call import Call
from blitd.runtime.sources.reader import SourceReader, source_reader
from blitd.runtime.threads import side_by_side

T = TypeVar("T")
Array = NDArray[Any]
Rows = NDArray[np.uint8]
"""Layers, rows, and the bytes of a row."""

_TILES_AT_ONCE = 4
"""That one request makes, which bounds its memory here and on the device."""


class SourceTexels(NamedTuple):
    """Nothing is begun at a device until its texels are here, so a slow store holds none up."""

    call: Call
    shape: SourceShape
    reader: SourceReader

    @classmethod
    async def open(cls, call: Call, source: Source) -> Self:
        return cls(call, source.shape, await source_reader(call, source))

    def cost_of(self, part: Part) -> int:
        """The bytes to decode, were nothing cached. A refusal must not depend on what is."""
        return self.reader.cost(part.level, part.layers, in_file(self.shape, part))

    def check_cost(self, parts: Iterable[Part], advice: str) -> None:
        check_source_bytes(self.call.limits, sum(map(self.cost_of, parts)), advice)

    async def read(self, part: Part, at_once: int = _TILES_AT_ONCE) -> Rows:
        """They count against the tenant until the call ends."""
        element, caller = self.shape.format.element_size, self.call.caller
        inside, size = nearest_inside(part.rect, bounds_of(self.shape, part)), part.texels * element
        if part.halving:
            caller.in_flight.add(size)
            rows = await self._joined(part._replace(rect=inside), at_once)
        else:
            # The reader bounds those that wait, which must not use up what other requests need.
            caller.allowance.check_request(size)
            rows = await self.reader.read(part.level, part.layers, inside)
            caller.in_flight.add(size)
        return rows if inside == part.rect else _extended(rows, part.rect, element)

    async def cached(self, key: object, make: Callable[[Self], Awaitable[Array]]) -> Array:
        """Others may wait for it after this request has gone, so it gets a call of its own."""
        call = self.call

        async def in_own_call() -> Array:
            async with Call(call.runtime, call.grant) as own:
                return await make(self._replace(call=own))

        # As text, a NaN equals itself. The cache takes every key to be short.
        name = self.reader.key, blake2b(repr(key).encode(), digest_size=16).digest()
        return await call.runtime.source_caches.tiles.get(call.caller.tenant, name, in_own_call)

    async def _joined(self, part: Part, at_once: int) -> Rows:
        rect, size = part.rect, self.shape.format.element_size
        rows = np.empty((len(part.layers), rect.height, rect.width * size), np.uint8)
        bounds = bounds_of(self.shape, part)
        # Made one by one, the layers of a file's tile would each have it decoded again.
        wanted = [
            (indices, place.inside(bounds))
            for indices in self.reader.stored_together(part.level, part.layers)
            for place in rect.tiles(*made_tile_size(self.shape, part.level, len(indices)))
        ]
        below = max(1, at_once // len(wanted))

        async def paste(job: tuple[list[int], Rect]) -> None:
            indices, place = job
            tile = part._replace(layers=tuple(part.layers[it] for it in indices), rect=place)
            made = await self.cached(tile, partial(_make, tile=tile, at_once=below))
            common = place.inside(rect)
            rows[indices, *_slices(common, rect, size)] = made[:, *_slices(common, place, size)]

        await for_each(paste, wanted, at_once)
        return rows


async def check_fits_a_device(call: Call, size: int, advice: str) -> None:
    """The worker would refuse it too, but only once it has all been read."""
    if size > PIECE_BYTES:
        devices = await call.runtime.queries.devices(call.runtime.devices)
        if size > (most := max((it.memory_total for it in devices), default=size)):
            detail = f"this reads {size} bytes of sources, and the device has {most}: {advice}"
            raise BlitError(Code.OUT_OF_MEMORY, detail)


async def for_each(work: Callable[[T], Awaitable[None]], jobs: Collection[T], at_once: int) -> None:
    waiting = iter(jobs)

    async def do_the_rest() -> None:
        for job in waiting:
            await work(job)

    count = min(at_once, len(jobs))
    await (side_by_side(do_the_rest, count) if count > 1 else do_the_rest())


async def _make(texels: SourceTexels, tile: Part, at_once: int) -> Rows:
    assert tile.halving
    plan = Plan()
    memory = plan.constant(await texels.read(before_halving(tile), at_once))
    output = plan_halving(plan, texels.shape, tile.halving, memory, tile.extent)
    return await (await (await texels.call.begin()).fetch(plan, output)).array()


def _slices(part: Rect, whole: Rect, size: int) -> tuple[slice, slice]:
    left, top = part.x - whole.x, part.y - whole.y
    return slice(top, top + part.height), slice(left * size, (left + part.width) * size)


def _extended(rows: Rows, to: Rect, size: int) -> Rows:
    layers, height, _ = rows.shape
    texels = rows.reshape(layers, height, -1, size)
    more = (0, 0), (0, to.height - height), (0, to.width - texels.shape[2]), (0, 0)
    return np.pad(texels, more, "edge").reshape(layers, to.height, -1)
