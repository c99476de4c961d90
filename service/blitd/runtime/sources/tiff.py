"""A TIFF as a source. Every read names the object's version, so tiles are never of two."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from blitd.files.reader import damaged_file
from blitd.model.sources.reading import Tile, source_changed
from blitd.model.sources.stores import ObjectInfo
from blitd.model.sources.tiff import DECODE, Decode, Layout
from blitd.runtime.sources.opened import Access, OpenedSource
from blitd.runtime.sources.tiff_header import read_layout
from blitd.runtime.sources.tiff_tiles import StoredTile, read_index

_PAGE_BYTES = 400
"""About what the layout of one takes in memory."""
_MOST_STORED_BYTES = 8 << 20
"""Of one job's samples, which can be far more than their texels."""
_MOST_GROWTH = 4
_CHUNK_HEAD_BYTES = 1024
_TILE_HEAD_BYTES = 64 << 10
"""No codec makes samples larger than these three allow."""


async def open_tiff(access: Access, series: int, version: str | None) -> OpenedSource:
    info = await access.objects.head(access.path)
    if version not in (None, info.version):
        raise source_changed(access.path)
    return _OpenedTiff(info, *await read_layout(access, info, series))


class _OpenedTiff(OpenedSource):
    def __init__(self, info: ObjectInfo, layout: Layout, codings: list[bytes]) -> None:
        self._info, self._layout, self._codings = info, layout, codings
        self.shape, self.version, self.orientation = layout.shape, info.version, layout.orientation
        labels = sum(64 + len(label) for axis in self.shape.axes for label in axis.labels or ())
        pages = sum(len(level.pages) * (2 if level.masks else 1) + 4 for level in layout.levels)
        self.nbytes = sum(map(len, codings)) + pages * _PAGE_BYTES + labels

    async def is_current(self, access: Access) -> bool:
        return (await access.objects.head(access.path)).version == self.version

    def place(self, level: int, layer: int) -> tuple[int, int]:
        return divmod(layer, self.planes(level))

    def planes(self, level: int) -> int:
        return 1 if self._layout.levels[level].is_split else self._layout.bands

    async def load(self, access: Access, tiles: Sequence[Tile]) -> list[NDArray[np.uint8]]:
        number = tiles[0].level
        grid, level = self.shape.levels[number], self._layout.levels[number]
        shape = self.planes(number), grid.tile_height, -1
        size = shape[0] * grid.tile_height * grid.tile_width * self.shape.format.element_size
        count, decoded = max(1, _MOST_STORED_BYTES // level.stored_bytes), []
        for start in range(0, len(tiles), count):
            some = tiles[start : start + count]
            stored = [StoredTile(tile, grid, level) for tile in some]
            masks = [StoredTile(tile, grid, level.masks) for tile in some] if level.masks else []
            pieces = await self._fetch(access, stored + masks, level.stored_bytes)
            codings = list(dict.fromkeys([0, *(tile.page.coding for tile in stored + masks)]))
            order = Decode(
                codings=len(codings),
                tile_width=grid.tile_width,
                tile_height=grid.tile_height,
                is_split=level.is_split,
                tiles=[it.order(codings) for it in stored],
                masks=[it.order(codings) for it in masks],
            )
            blobs = [*(self._codings[it] for it in codings), *pieces]
            most = len(stored + masks) * (size + 2 * level.stored_bytes)
            _, texels = await access.ask(DECODE, order, blobs, most)
            if list(map(len, texels)) != [size] * len(stored):
                raise damaged_file("TIFF", "a strip or tile has other samples than its image")
            decoded += [np.frombuffer(it, np.uint8).reshape(shape) for it in texels]
        return decoded

    async def _fetch(self, access: Access, tiles: list[StoredTile], stored: int) -> list[bytes]:
        """Each piece of each tile."""
        info, wanted = self._info, []
        index = await read_index(access, info, self._layout.byte_order, tiles)
        for tile in tiles:
            pieces = [tile.ranges(piece, index, info.size) for piece in tile.pieces]
            most = _MOST_GROWTH * stored + _CHUNK_HEAD_BYTES * len(pieces) + _TILE_HEAD_BYTES
            if (size := sum(len(it) for ranges in pieces for it in ranges)) > most:
                raise damaged_file("TIFF", f"{stored} bytes of samples are stored in {size}")
            wanted += [(tile, ranges) for ranges in pieces]
        every = [it for _, ranges in wanted for it in ranges]
        parts = iter(await access.objects.read(access.path, every, info.version) if every else ())
        return [tile.joined(list(islice(parts, len(ranges)))) for tile, ranges in wanted]
