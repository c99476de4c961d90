"""The program of a decoder that reads Zarr. No other process loads tensorstore."""

import numpy as np

from blitd.files.dtypes import narrowed
from blitd.files.serving import Blob, serve
from blitd.files.zarr.chunks import decode
from blitd.files.zarr.hierarchy import Wanted, find_image
from blitd.files.zarr.pyramid import pyramid_of
from blitd.model.sources.reading import Nothing
from blitd.model.sources.zarr import (
    DECODE_CHUNKS,
    DECODE_INDEX,
    FIND_ZARR,
    DecodeChunks,
    DecodeIndex,
    FindZarr,
    FoundZarr,
)


def _find(question: FindZarr, texts: list[bytes]) -> tuple[FoundZarr, list[Blob]]:
    documents = dict.fromkeys(question.missing) | dict(zip(question.present, texts, strict=True))
    try:
        return FoundZarr(pyramid=pyramid_of(find_image(documents, question.series))), []
    except Wanted as wanted:
        return FoundZarr(wanted=wanted.names), []


def _decode_chunks(question: DecodeChunks, chunks: list[bytes]) -> tuple[Nothing, list[Blob]]:
    array = question.array
    texels: list[Blob] = []
    for place, stored in zip(question.places, chunks, strict=True):
        numbers = decode(array.chunk, array.key(place), stored)
        inside = numbers[tuple(map(slice, array.extent(place)))]
        texels.append(narrowed("Zarr", inside.transpose(question.order)))
    return Nothing(), texels


def _decode_index(question: DecodeIndex, blobs: list[bytes]) -> tuple[Nothing, list[Blob]]:
    entries = decode(question.coding, f"the index of {question.key}", blobs[0])
    return Nothing(), [entries.astype(np.uint64)]


if __name__ == "__main__":
    serve({FIND_ZARR: _find, DECODE_CHUNKS: _decode_chunks, DECODE_INDEX: _decode_index})
