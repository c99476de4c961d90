"""Undoes a chunk's codecs. tensorstore sees only bytes in memory, and a spec that is made here."""

from functools import lru_cache
from typing import Any

import numpy as np
import tensorstore
from numpy.typing import NDArray

from blitd.files.reader import damaged_file
from blitd.model.sources.zarr import CHECKSUM, CHECKSUM_BYTES, Coding

_KEY = "0"
_BLOSC_SIZE = slice(4, 8)


def decode(coding: Coding, key: str, stored: bytes | memoryview) -> NDArray[Any]:
    """The numbers, in the array's order of dimensions. No more are made than `coding` says."""
    data, size = memoryview(stored), coding.plain_bytes
    try:
        for codec in reversed(coding.codecs):
            if codec == CHECKSUM:
                data, size = _undo(codec, data, len(data) - CHECKSUM_BYTES), size - CHECKSUM_BYTES
            else:
                data = _undo(codec, data, size)
        if len(data) != size:
            raise ValueError(f"it should hold {size} bytes, and holds {len(data)}")
    except ValueError as error:
        raise damaged_file("Zarr", f"{key}: {_cause(error)}") from error
    numbers = np.frombuffer(data, coding.dtype).reshape([coding.shape[it] for it in coding.order])
    return numbers.transpose(np.argsort(coding.order))


def _undo(codec: str, data: memoryview, size: int) -> memoryview:
    if size < 1:
        raise ValueError("it is no longer than its checksum")
    # The others stop at `size`, but blosc first makes as much as its own header says.
    if codec == "blosc" and (stated := int.from_bytes(data[_BLOSC_SIZE], "little")) != size:
        raise ValueError(f"it should hold {size} bytes, and its header says {stated}")
    array = _one_chunk(codec, size)
    array.kvstore[_KEY] = bytes(data)
    try:
        return memoryview(array.read().result())
    finally:
        del array.kvstore[_KEY]


@lru_cache(16)
def _one_chunk(codec: str, size: int) -> Any:
    """An array of `size` bytes. Only Zarr 2 has all the compressors, and only 3 has checksums."""
    metadata: dict[str, Any]
    if codec == CHECKSUM:
        driver = "zarr3"
        metadata = {"codecs": ["bytes", CHECKSUM], "chunk_key_encoding": {"name": "v2"}}
    else:
        driver, metadata = "zarr", {"compressor": {"id": codec}}
    return tensorstore.open(
        {"driver": driver, "kvstore": {"driver": "memory"}, "metadata": metadata},
        dtype=tensorstore.uint8,
        shape=[size],
        chunk_layout=tensorstore.ChunkLayout(chunk_shape=[size]),
        create=True,
    ).result()


def _cause(error: ValueError) -> str:
    """Without tensorstore's name for the chunk, or its notes on its own source."""
    return str(error).split(f'"{_KEY}": ')[-1].partition(" [")[0]
