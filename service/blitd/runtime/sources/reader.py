"""Reads boxes of a source of any type, from cached tiles or else from its store."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from blitd.files.orientation import Box, stored_box, upright, upright_size
from blitd.model.errors import BlitError, Code
from blitd.model.sources.reading import Tile, source_changed
from blitd.model.sources.source import Source, SourceLevel, SourceShape
from blitd.runtime.call import Call
from blitd.runtime.sources.opened import Access, OpenedSource, OpenSource
from blitd.runtime.sources.tiff import open_tiff
from blitd.runtime.sources.zarr.opened import open_zarr
from blitd.runtime.stores import open_store
from blitd.runtime.threads import side_by_side

_TYPES: dict[Literal["tiff", "zarr"], OpenSource] = {"tiff": open_tiff, "zarr": open_zarr}
"""They are tried in this order, until one finds its objects."""

_OPENING_BYTES = 64 << 20
_BATCH_BYTES = 2 << 20
"""Of the tiles that are fetched together, and go to a decoder in one trip."""
_BATCHES_AT_ONCE = 8
_LEAST_TILE_BYTES = 4096
"""What a smaller tile counts as, since it takes as long."""


class SourceReader:
    """For one request."""

    def __init__(self, call: Call, access: Access, opened: OpenedSource, key: Hashable) -> None:
        self._call, self._access, self._opened = call, access, opened
        self._cache = call.runtime.source_caches.tiles
        self._element = opened.shape.format.element_size
        seconds = opened.tile_seconds
        self.key: Hashable = (key, seconds and time.monotonic() // seconds)
        """For what others make of its texels. It changes when they may have."""

    def cost(self, level: int, layers: Sequence[int], box: Box) -> int:
        """The decoded bytes of the tiles that a read touches."""
        rows, columns = _touched(self._opened.shape.levels[level], self._stored(level, box))
        return len(self._groups(level, layers)) * len(rows) * len(columns) * self._tile_bytes(level)

    def stored_together(self, level: int, layers: Sequence[int]) -> list[list[int]]:
        """The indices into `layers` of each set that lies in the same tiles."""
        return [[index for index, _ in it] for it in self._groups(level, layers).values()]

    async def read(self, level: int, layers: Sequence[int], box: Box) -> NDArray[np.uint8]:
        """Shaped layers, rows and bytes. The box (x, y, width, height) lies inside the level."""
        cost = self.cost(level, layers, box)
        self._call.limits.check("max_source_bytes", cost, "the bytes of the source's tiles to read")
        try:
            texels = await self._read_stored(level, layers, self._stored(level, box), cost)
        except BlitError as error:
            if error.code in (Code.SOURCE_CHANGED, Code.OBJECT_NOT_FOUND):
                self._opened.checked_at = 0
            raise
        if self._opened.orientation == 1:
            return texels
        return await asyncio.to_thread(_turned, texels, self._element, self._opened.orientation)

    async def _read_stored(
        self, level: int, layers: Sequence[int], box: Box, cost: int
    ) -> NDArray[np.uint8]:
        grid, groups = self._opened.shape.levels[level], self._groups(level, layers)
        rows, columns = _touched(grid, box)
        shape = (len(layers), box[3], box[2] * self._element)
        tenant, batch_size = self._access.tenant, max(1, _BATCH_BYTES // self._tile_bytes(level))

        def keys() -> Iterator[tuple[Hashable, Tile]]:
            for group in groups:
                for row in rows:
                    yield from ((self.key, Tile(level, group, row, it)) for it in columns)

        def paste(tile: Tile, planes: NDArray[np.uint8]) -> None:
            to_y, from_y = _overlap(box[1], box[3], tile.row, grid.tile_height, 1)
            to_x, from_x = _overlap(box[0], box[2], tile.column, grid.tile_width, self._element)
            for index, plane in groups[tile.group]:
                texels[index, to_y, to_x] = planes[plane, from_y, from_x]

        async def load(wanted: list[tuple[Hashable, Tile]]) -> Sequence[NDArray[np.uint8]]:
            return await self._opened.load(self._access, [tile for _, tile in wanted])

        async def read_batches() -> None:
            while batch := list(islice(left, batch_size)):
                arrays = await self._cache.get_many(tenant, batch, load)
                for (_, tile), planes in zip(batch, arrays, strict=True):
                    paste(tile, planes)
                # Cached tiles would otherwise keep the event loop to themselves.
                await asyncio.sleep(0)

        if cost <= 4 * _BATCH_BYTES:
            cached = [(key[1], self._cache.peek(tenant, key)) for key in keys()]
            if len(found := [(tile, it) for tile, it in cached if it is not None]) == len(cached):
                texels = np.empty(shape, np.uint8)
                for tile, planes in found:
                    paste(tile, planes)
                return texels
        with await self._call.runtime.source_caches.reading.take(
            cost, _share(self._call, self._access)
        ):
            texels, left = np.empty(shape, np.uint8), keys()
            await side_by_side(read_batches, min(_BATCHES_AT_ONCE, -(-cost // _BATCH_BYTES)))
        return texels

    def _stored(self, level: int, box: Box) -> Box:
        grid, orientation = self._opened.shape.levels[level], self._opened.orientation
        return stored_box(box, upright_size(grid.width, grid.height, orientation), orientation)

    def _groups(self, level: int, layers: Sequence[int]) -> dict[int, list[tuple[int, int]]]:
        """For each group of tiles, the layers' places in the result and in such a tile."""
        groups = defaultdict(list)
        for index, layer in enumerate(layers):
            group, plane = self._opened.place(level, layer)
            groups[group].append((index, plane))
        return groups

    def _tile_bytes(self, level: int) -> int:
        grid = self._opened.shape.levels[level]
        texels = self._opened.planes(level) * grid.tile_height * grid.tile_width
        return max(texels * self._element, _LEAST_TILE_BYTES)


async def open_source(call: Call, store: str, path: str, series: int) -> Source:
    access, missing = await _access(call, store, path), []
    for type, open in _TYPES.items():
        try:
            opened = await _opened(call, access, open, series, None)
        except BlitError as error:
            if error.code is not Code.OBJECT_NOT_FOUND:
                raise
            missing.append(error)
        else:
            source = Source(store, path, series, type, opened.version, _upright_shape(opened))
            access.headers.put(access.tenant, _key(access, source), opened)
            return source
    raise missing[0]


async def source_reader(call: Call, source: Source) -> SourceReader:
    """Checks the grant, and that the source has not changed."""
    access = await _access(call, source.store, source.path)

    async def reopen() -> OpenedSource:
        opened = await _opened(call, access, _TYPES[source.type], source.series, source.version)
        if opened.version != source.version or not _are_alike(_upright_shape(opened), source.shape):
            raise source_changed(source.path)
        return opened

    key, asked_at = _key(access, source), time.monotonic()
    opened: OpenedSource = await access.headers.get(access.tenant, key, reopen)

    async def recheck() -> OpenedSource:
        if not await opened.is_current(access):
            raise source_changed(source.path)
        opened.checked_at = max(opened.checked_at, asked_at)
        return opened

    seconds = max(access.objects.recheck_seconds, opened.recheck_seconds)
    if opened.checked_at + seconds < asked_at:
        await call.runtime.source_caches.checks.get(access.tenant, key, recheck)
    return SourceReader(call, access, opened, key)


async def _access(call: Call, store: str, path: str) -> Access:
    objects, runtime = await open_store(call, store), call.runtime
    headers = runtime.source_caches.headers
    return Access(call.caller.tenant, objects, path, call.limits, runtime.decoders, headers)


async def _opened(
    call: Call, access: Access, open: OpenSource, series: int, version: str | None
) -> OpenedSource:
    reading = call.runtime.source_caches.reading
    with await reading.take(min(_OPENING_BYTES, reading.own), _share(call, access)):
        asked_at = time.monotonic()
        opened = await open(access, series, version)
    opened.checked_at = asked_at
    return opened


def _key(access: Access, source: Source) -> Hashable:
    return access.objects.key, source.path, source.series, source.version


def _share(call: Call, access: Access) -> str:
    """Reads wait only for those of their own tenant, or its links, at their own store."""
    return repr((access.tenant, call.link is not None, access.objects.key))


def _upright_shape(opened: OpenedSource) -> SourceShape:
    levels = tuple(
        SourceLevel(
            *upright_size(it.width, it.height, opened.orientation),
            *upright_size(it.tile_width, it.tile_height, opened.orientation),
        )
        for it in opened.shape.levels
    )
    return replace(opened.shape, levels=levels)


def _are_alike(now: SourceShape, then: SourceShape) -> bool:
    """In all that a read depends on. An object's version can miss a change."""
    sizes = [[(it.width, it.height) for it in shape.levels] for shape in (now, then)]
    return (now.format, now.layers, sizes[0]) == (then.format, then.layers, sizes[1])


def _touched(grid: SourceLevel, box: Box) -> tuple[range, range]:
    """The rows and the columns of tiles."""
    x, y, width, height = box
    assert 0 <= x < x + width <= grid.width
    assert 0 <= y < y + height <= grid.height
    return (
        range(y // grid.tile_height, (y + height - 1) // grid.tile_height + 1),
        range(x // grid.tile_width, (x + width - 1) // grid.tile_width + 1),
    )


def _overlap(start: int, size: int, tile: int, side: int, unit: int) -> tuple[slice, slice]:
    """Along one axis, what a box and a tile share: in the box, and in the tile."""
    origin = tile * side
    first, end = max(start, origin), min(start + size, origin + side)
    return (
        slice((first - start) * unit, (end - start) * unit),
        slice((first - origin) * unit, (end - origin) * unit),
    )


def _turned(texels: NDArray[np.uint8], element: int, orientation: int) -> NDArray[np.uint8]:
    by_row = np.moveaxis(texels.view(f"V{element}"), 0, -1)
    return np.ascontiguousarray(np.moveaxis(upright(by_row, orientation), -1, 0)).view(np.uint8)
