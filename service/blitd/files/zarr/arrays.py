"""An array's metadata, of either version, as one description of where its chunks are."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from blitd.files.dtypes import TEXEL_TYPES
from blitd.files.zarr.documents import (
    ArrayV2,
    ArrayV3,
    Extension,
    Separator,
    invalid_zarr,
    unsupported_zarr,
)
from blitd.model.errors import BlitError
from blitd.model.sources.zarr import CHECKSUM, Array, Coding, Shape, Sharding

_COMPRESSORS = ("blosc", "zstd", "gzip", "zlib", "bz2")
_TYPES = {np.dtype(code).name: code for code in TEXEL_TYPES}
_SHARDING = "sharding_indexed"


def array_v2(prefix: str, stated: ArrayV2) -> Array:
    name = prefix + ".zarray"
    _check_rank(name, stated.shape, stated.chunks)
    if not isinstance(stated.dtype, str) or stated.dtype[1:] not in TEXEL_TYPES:
        raise _unsupported_type(stated.dtype)
    if stated.dtype[0] not in "<>|":
        raise invalid_zarr(name, "dtype must begin with a byte order")
    if stated.filters:
        raise unsupported_zarr(f"the filter {stated.filters[0].id:.80}, and no filter is read")
    codecs = _byte_codecs([stated.compressor.id] if stated.compressor else [])
    order = _order(name, stated.order, len(stated.shape))
    return Array(
        document=name,
        shape=tuple(stated.shape),
        chunk=Coding(dtype=stated.dtype, shape=tuple(stated.chunks), order=order, codecs=codecs),
        fill=_fill(name, stated.fill_value, stated.dtype),
        key_prefix=prefix,
        separator=stated.dimension_separator or ".",
    )


def array_v3(prefix: str, stated: ArrayV3) -> Array:
    name = prefix + "zarr.json"
    if stated.chunk_grid.name != "regular":
        raise unsupported_zarr(f"the chunk grid {stated.chunk_grid.name:.80}, not a regular one")
    if stated.storage_transformers:
        raise unsupported_zarr(f"the storage transformer {stated.storage_transformers[0].name:.80}")
    if not isinstance(stated.data_type, str) or stated.data_type not in _TYPES:
        raise _unsupported_type(stated.data_type)
    code, outer = _TYPES[stated.data_type], tuple(stated.chunk_grid.configuration.chunk_shape)
    _check_rank(name, stated.shape, outer)
    order, codecs = _transposed(name, tuple(range(len(outer))), stated.codecs)
    if codecs[0].name == _SHARDING:
        chunk, sharding = _sharded(name, code, outer, order, codecs)
    else:
        chunk, sharding = _coding(name, code, outer, order, codecs), None
    start, separator = _keys(stated.chunk_key_encoding)
    return Array(
        document=name,
        shape=tuple(stated.shape),
        chunk=chunk,
        fill=_fill(name, stated.fill_value, chunk.dtype),
        key_prefix=prefix + start,
        separator=separator,
        sharding=sharding,
    )


def _check_rank(name: str, shape: Sequence[int], chunks: Sequence[int]) -> None:
    if not 2 <= len(shape) <= 5:
        raise unsupported_zarr(f"an array of {len(shape)} dimensions, and an image has 2 to 5")
    if len(chunks) != len(shape):
        raise invalid_zarr(name, f"it has {len(shape)} dimensions, and its chunks {len(chunks)}")


def _unsupported_type(dtype: object) -> BlitError:
    return unsupported_zarr(f"the type {dtype!s:.80}; only booleans, integers and floats are read")


def _keys(encoding: Extension) -> tuple[str, Separator]:
    separator = encoding.configuration.separator
    if encoding.name == "default":
        return "c" + (separator or "/"), separator or "/"
    if encoding.name == "v2":
        return "", separator or "."
    raise unsupported_zarr(f"the chunk key encoding {encoding.name:.80}, not `default` or `v2`")


def _order(name: str, stated: str | list[int], rank: int) -> Shape:
    plain = tuple(range(rank))
    if isinstance(stated, str):
        return plain if stated == "C" else plain[::-1]
    if tuple(sorted(stated)) != plain:
        raise invalid_zarr(name, f"{stated} is no order of {rank} dimensions")
    return tuple(stated)


def _transposed(name: str, order: Shape, codecs: list[Extension]) -> tuple[Shape, list[Extension]]:
    """The order after the transposes at the start, and the codecs that follow them."""
    for at, codec in enumerate(codecs):
        if codec.name != "transpose":
            return order, codecs[at:]
        order = tuple(order[it] for it in _order(name, codec.configuration.order, len(order)))
    raise invalid_zarr(name, "its codecs lack `bytes`")


def _coding(name: str, code: str, shape: Shape, order: Shape, codecs: list[Extension]) -> Coding:
    order, (first, *others) = _transposed(name, order, codecs)
    if first.name != "bytes":
        raise unsupported_zarr(f"the codec {first.name:.80} where only `bytes` is read")
    dtype = (">" if first.configuration.endian == "big" else "<") + code
    return Coding(
        dtype=dtype, shape=shape, order=order, codecs=_byte_codecs([it.name for it in others])
    )


def _byte_codecs(stated: list[str]) -> tuple[str, ...]:
    codecs = tuple(name.removeprefix("numcodecs.") for name in stated)
    compressors = [name for name in codecs if name != CHECKSUM]
    for name in compressors:
        if name not in _COMPRESSORS:
            known = ", ".join((*_COMPRESSORS, CHECKSUM))
            raise unsupported_zarr(f"the codec {name:.80}; only {known} are read")
    # Nothing would say how large the bytes between the two may be.
    if len(compressors) > 1:
        raise unsupported_zarr(f"chunks that are compressed twice: {', '.join(compressors)}")
    return codecs


def _sharded(
    name: str, code: str, shard: Shape, order: Shape, codecs: list[Extension]
) -> tuple[Coding, Sharding]:
    if len(codecs) > 1:
        raise unsupported_zarr(f"{codecs[1].name:.80} on whole shards, so no part can be read")
    stated = codecs[0].configuration
    _check_rank(name, shard, stated.chunk_shape)
    # A shard that was transposed first states its chunks in the new order.
    shape = tuple(size for _, size in sorted(zip(order, stated.chunk_shape, strict=True)))
    if any(outer % inner for outer, inner in zip(shard, shape, strict=True)):
        raise invalid_zarr(name, f"chunks of {shape} do not divide shards of {shard}")
    counts = tuple(outer // inner for outer, inner in zip(shard, shape, strict=True))
    index = _coding(name, "u8", (*counts, 2), (*order, len(order)), stated.index_codecs)
    if set(index.codecs) - {CHECKSUM}:
        raise invalid_zarr(name, "a shard's index cannot be compressed")
    sharding = Sharding(index=index, is_index_first=stated.index_location == "start")
    return _coding(name, code, shape, order, stated.codecs), sharding


def _fill(name: str, stated: Any, dtype: str) -> int:
    native = np.dtype(dtype[1:])
    bits = f"u{native.itemsize}"
    with suppress(ValueError, OverflowError), np.errstate(over="ignore"):
        if isinstance(stated, str) and stated.startswith("0x"):
            return int(np.array(int(stated, 16), bits))
        if isinstance(stated, int | float | str | None):
            return int(np.array(0 if stated is None else stated, native).view(bits))
    raise invalid_zarr(name, f"the fill value {stated!s:.80} is no {native.name}")
