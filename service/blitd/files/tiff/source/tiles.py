"""Decodes a source's tiles, to the texels that an import gives."""

from collections.abc import Iterator
from copy import copy
from functools import lru_cache
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from blitd.files.tiff.directories import as_damage
from blitd.files.tiff.masks import with_mask
from blitd.files.tiff.page import Page
from blitd.files.tiff.samples import decoded_chunk, sample_type
from blitd.files.tiff.source.codings import page_of
from blitd.files.tiff.texels import PageReader
from blitd.model.images.requests import ImportOptions
from blitd.model.sources.reading import Nothing
from blitd.model.sources.tiff import Decode, TileOrder

_SMALL_CODING = 64 << 10
"""Larger ones hold a colour profile or a deep palette."""

_small_page, _large_page = lru_cache(256)(page_of), lru_cache(2)(page_of)


@as_damage()
def decode_tiles(order: Decode, blobs: list[bytes]) -> tuple[Nothing, list[NDArray[Any]]]:
    pages = [
        (_small_page if len(coding) <= _SMALL_CODING else _large_page)(coding)
        for coding in blobs[: order.codings]
    ]
    reader, pieces = _reader_of(pages[0]), iter(blobs[order.codings :])
    tiles = []
    for coding, alike in groupby(order.tiles, lambda tile: tile.coding):
        # They are converted as one picture, since a colour transform is slow to set up.
        stored = _samples(order, pages[coding], reader.missing, list(alike), pieces)
        texels = reader.texels_of(pages[coding], stored.reshape(-1, *stored.shape[2:]))
        layers = texels if reader.shape.extent[2] > 1 else texels[np.newaxis]
        tiles += np.split(layers, len(stored), axis=1)
    for index, mask in enumerate(order.masks):
        page = pages[mask.coding]
        [codes] = _samples(order, page, 0, [mask], pieces)
        tiles[index] = with_mask(tiles[index][0], codes, page.bits, reader.shape.alpha)
    return Nothing(), tiles


@lru_cache(8)
def _reader_of(first: Page) -> PageReader:
    return PageReader(first, ImportOptions())


def _samples(
    order: Decode, page: Page, missing: float, tiles: list[TileOrder], pieces: Iterator[bytes]
) -> NDArray[Any]:
    """Shaped tiles, rows, columns and samples."""
    if tiles[0].is_cut:
        page = copy(page)
        page.chunk_width, page.chunk_height = order.tile_width, order.tile_height
    planes, each = 1 if order.is_split else page.planes, page.samples // page.planes
    dtype = sample_type(page)
    samples = np.zeros((len(tiles), order.tile_height, order.tile_width, planes * each), dtype)
    spare = np.zeros((page.chunk_height, page.chunk_width, each), dtype)
    for tile, into in zip(tiles, samples, strict=True):
        for plane in range(planes):
            top = 0
            for rows in tile.rows:
                box, piece = into[top : top + rows, :, plane : plane + each], next(pieces)
                if piece:
                    box[:] = decoded_chunk(page, memoryview(piece), spare, rows)[:rows]
                else:
                    box[:] = missing
                top += rows
    return samples
