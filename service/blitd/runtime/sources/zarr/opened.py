"""A Zarr as a source. Its tiles are its chunks, each with all the layers that it spans."""

from collections.abc import Sequence
from math import prod
from typing import cast

import numpy as np
from numpy.typing import NDArray

from blitd.files.dtypes import TEXEL_TYPES, narrowed
from blitd.model.errors import BlitError, Code
from blitd.model.images.formats import FORMATS
from blitd.model.images.meaning import Axis, AxisName
from blitd.model.limits import Limits
from blitd.model.sources.reading import MOST_TILE_BYTES, Tile, checked_shape, source_changed
from blitd.model.sources.source import SourceLevel, SourceShape
from blitd.model.sources.zarr import DECODE_CHUNKS, Array, DecodeChunks, Place, Pyramid
from blitd.runtime.sources.opened import Access, OpenedSource
from blitd.runtime.sources.zarr.chunks import as_promised, fetch_chunks
from blitd.runtime.sources.zarr.metadata import (
    Versions,
    check_installed,
    digest,
    find_object,
    no_zarr,
    read_pyramid,
    versions_of,
)

_MOST_INDEX_BYTES = 16 << 20
_MODEL_BYTES = 8
"""About what a byte of a model's JSON takes in memory."""


async def open_zarr(access: Access, series: int, version: str | None) -> OpenedSource:
    versions: Versions = {}
    if version is not None:
        check_installed()
    try:
        return _OpenedZarr(await read_pyramid(access, series, versions), versions, access.limits)
    except BlitError as error:
        # The metadata was good when the source was made.
        is_out_of_reach = error.code in (Code.STORE_UNAVAILABLE, Code.OBJECT_NOT_FOUND)
        if version not in (None, digest(versions)) and not is_out_of_reach:
            raise source_changed(access.path) from error
        raise


class _OpenedZarr(OpenedSource):
    recheck_seconds = 1.0

    def __init__(self, pyramid: Pyramid, versions: Versions, limits: Limits) -> None:
        self.tile_seconds = limits.max_chunk_age_seconds
        self._pyramid, self._versions = pyramid, versions
        self._stacked = pyramid.stacked
        self.shape = checked_shape(_shape_of(pyramid))
        self.version = digest(versions)
        self.nbytes = _MODEL_BYTES * (len(pyramid.model_dump_json()) + len(repr(versions)))
        for level in pyramid.levels:
            _check_sizes(level.array)

    async def is_current(self, access: Access) -> bool:
        versions = await versions_of(access, self._versions)
        if not any(versions.values()):
            raise no_zarr(access)
        return versions == self._versions

    def place(self, level: int, layer: int) -> tuple[int, int]:
        """A group is numbered as the layer would be that had its chunk's place for its steps."""
        full, reduced = self._pyramid.levels[0].array, self._pyramid.levels[level]
        group = plane = 0
        for at, step in zip(self._stacked, self._steps(layer), strict=True):
            size, side = reduced.array.shape[at], reduced.array.chunk.shape[at]
            covering = min(int((step + 0.5) / reduced.factors[at]), size - 1)
            chunk, inner = divmod(covering, side)
            group = group * full.shape[at] + chunk
            plane = plane * min(side, size - chunk * side) + inner
        return group, plane

    def planes(self, level: int) -> int:
        return prod(self._pyramid.levels[level].array.chunk.shape[at] for at in self._stacked)

    async def load(self, access: Access, tiles: Sequence[Tile]) -> list[NDArray[np.uint8]]:
        array = self._pyramid.levels[tiles[0].level].array
        places = [self._place_of(tile) for tile in tiles]
        try:
            stored = await fetch_chunks(access, array, places)
        except BlitError as error:
            if error.code is not Code.STORE_UNAVAILABLE:
                await self._check_unchanged(access, array)
            raise
        await self._check_unchanged(access, array)
        decoded = await self._decode(access, array, stored) if stored else {}
        return [decoded[it] if it in decoded else self._filled(array, it) for it in places]

    async def _check_unchanged(self, access: Access, array: Array) -> None:
        """A writer replaces an array's metadata before its chunks, so this comes after a fetch."""
        now = await find_object(access, array.document)
        if now != self._versions.get(array.document) and not await self.is_current(access):
            raise source_changed(access.path)

    async def _decode(
        self, access: Access, array: Array, stored: dict[Place, bytes]
    ) -> dict[Place, NDArray[np.uint8]]:
        order = [*self._stacked, *self._pyramid.flat]
        question = DecodeChunks(array=array, places=list(stored), order=order)
        # Each is held as it is stored, as it is decoded, and as texels.
        most = 3 * len(stored) * array.chunk.most_stored_bytes
        _, blobs = await access.ask(DECODE_CHUNKS, question, list(stored.values()), most)
        shapes = [self._tile_shape(array, place) for place in stored]
        return dict(zip(stored, as_promised(blobs, shapes), strict=True))

    def _filled(self, array: Array, place: Place) -> NDArray[np.uint8]:
        dtype, shape = np.dtype(array.chunk.dtype[1:]), self._tile_shape(array, place)
        bits = np.array([array.fill], np.uint64).astype(f"u{dtype.itemsize}")
        texel = narrowed("Zarr", bits.view(dtype)).view(np.uint8)
        return np.broadcast_to(np.tile(texel, shape[2] // len(texel)), shape)

    def _tile_shape(self, array: Array, place: Place) -> tuple[int, int, int]:
        extent, (y, x) = array.extent(place), self._pyramid.flat
        planes = prod(extent[at] for at in self._stacked)
        return planes, extent[y], extent[x] * self.shape.format.element_size

    def _steps(self, layer: int) -> list[int]:
        steps = []
        for axis in reversed(self.shape.axes):
            layer, step = divmod(layer, axis.size)
            steps.append(step)
        return steps[::-1]

    def _place_of(self, tile: Tile) -> Place:
        steps = iter(self._steps(tile.group))
        flat = {"y": tile.row, "x": tile.column}
        return tuple(flat[role] if role in flat else next(steps) for role in self._pyramid.roles)


def _shape_of(pyramid: Pyramid) -> SourceShape:
    arrays, (y, x) = [level.array for level in pyramid.levels], pyramid.flat
    axes = tuple(
        Axis(cast(AxisName, role), size, pyramid.labels if role == "c" else None)
        for role, size in zip(pyramid.roles, arrays[0].shape, strict=True)
        if role not in "yx"
    )
    return SourceShape(
        format=FORMATS[f"r_{TEXEL_TYPES[arrays[0].chunk.dtype[1:]].name}"],
        layers=prod(axis.size for axis in axes),
        levels=tuple(
            SourceLevel(it.shape[x], it.shape[y], it.chunk.shape[x], it.chunk.shape[y])
            for it in arrays
        ),
        axes=axes,
    )


def _check_sizes(array: Array) -> None:
    blocks = [("chunks", array.chunk, MOST_TILE_BYTES)]
    if array.sharding:
        blocks.append(("shard indexes", array.sharding.index, _MOST_INDEX_BYTES))
    for what, coding, most in blocks:
        if (size := coding.number_bytes) > most:
            detail = f"the Zarr's {what} hold {size} bytes each, and the limit is {most}"
            raise BlitError(Code.TOO_LARGE, f"{detail}; write it with smaller ones")
