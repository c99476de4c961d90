"""Fetches a Zarr's chunks as they are stored: each an object, or a range of a shard."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from math import prod

import numpy as np
from numpy.typing import NDArray

from blitd.files.reader import damaged_file
from blitd.model.errors import BlitError, Code
from blitd.model.sources.stores import ObjectInfo
from blitd.model.sources.zarr import DECODE_INDEX, Array, DecodeIndex, Place, Sharding
from blitd.objects.shares import all_of
from blitd.runtime.sources.opened import Access
from blitd.runtime.sources.zarr.metadata import path_of

_ATTEMPTS = 3
_ABSENT = (1 << 64) - 1
"""Is both the offset and the size of a chunk that a shard lacks."""
_ANSWER_BYTES = 4096


async def fetch_chunks(access: Access, array: Array, places: Sequence[Place]) -> dict[Place, bytes]:
    """Leaves out those that are missing."""
    by_key = defaultdict(list)
    for place in places:
        by_key[array.key(place)].append(place)
    parts = await all_of([partial(_fetch, access, array, *it) for it in by_key.items()])
    return {place: stored for part in parts for place, stored in part.items()}


async def _fetch(access: Access, array: Array, key: str, places: list[Place]) -> dict[Place, bytes]:
    """An object may be replaced at any time, and its reading then starts again."""
    for _ in range(_ATTEMPTS):
        try:
            if array.sharding:
                return await _read_shard(access, array, array.sharding, key, places)
            most = array.chunk.most_stored_bytes
            return {places[0]: (await access.objects.read_whole(path_of(access, key), most))[0]}
        except BlitError as error:
            if error.code is Code.OBJECT_NOT_FOUND:
                return {}
            if error.code is not Code.SOURCE_CHANGED:
                raise
    detail = f"{path_of(access, key)!r:.200} keeps changing while it is read"
    raise BlitError(Code.STORE_UNAVAILABLE, detail)


async def _read_shard(
    access: Access, array: Array, sharding: Sharding, key: str, places: list[Place]
) -> dict[Place, bytes]:
    info = await access.objects.head(path := path_of(access, key))
    index = await access.headers.get(
        access.tenant,
        (access.objects.key, path, info, sharding),
        partial(_read_index, access, sharding, key, info),
    )
    ranges = {}
    for place in places:
        offset, size = index[sharding.split(place)[1]].tolist()
        if offset == size == _ABSENT:
            continue
        if offset + size > info.size or size > array.chunk.most_stored_bytes:
            cause = f"{key} has {info.size} bytes, and a chunk of {size} cannot be at {offset}"
            raise damaged_file("Zarr", cause)
        ranges[place] = range(offset, offset + size)
    chunks = await access.objects.read(path, list(ranges.values()), info.version)
    return dict(zip(ranges, chunks, strict=True))


async def _read_index(
    access: Access, sharding: Sharding, key: str, info: ObjectInfo
) -> NDArray[np.uint64]:
    coding = sharding.index
    if (size := coding.plain_bytes) > info.size:
        raise damaged_file("Zarr", f"{key} has {info.size} bytes, and its index takes {size}")
    start = 0 if sharding.is_index_first else info.size - size
    stored = await access.objects.read(
        path_of(access, key), [range(start, start + size)], info.version
    )
    question = DecodeIndex(coding=coding, key=key)
    _, blobs = await access.ask(DECODE_INDEX, question, stored, 3 * size + _ANSWER_BYTES)
    [entries] = as_promised(blobs, [(*coding.shape[:-1], 16)])
    return entries.view(np.uint64)


def as_promised(blobs: list[bytes], shapes: Sequence[tuple[int, ...]]) -> list[NDArray[np.uint8]]:
    """A decoder's answer, as arrays of bytes."""
    if list(map(len, blobs)) != list(map(prod, shapes)):
        raise damaged_file("Zarr", "its decoder gave other sizes than its metadata says")
    return [
        np.frombuffer(it, np.uint8).reshape(shape) for it, shape in zip(blobs, shapes, strict=True)
    ]
