"""A page's stored samples as an array.

tifffile's `asarray` would let a chunk be as large as its own header says, and pass over damage.
"""

from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from blitd.files.reader import damaged_file, unsupported_file
from blitd.files.tiff.compressions import DECODERS, FLOATING_POINT, JPEG_2000
from blitd.files.tiff.libtiff import decode_old_jpeg
from blitd.files.tiff.page import Page
from blitd.files.tiff.tags import Compression, Photometric, Tag

_PHOTOMETRIC_NAMES = {
    10: "the L*a*b* colour of faxes",
    **dict.fromkeys((32803, 34892), "a camera's raw data"),
    **dict.fromkeys((32844, 32845), "LogLuv colour"),
}
_NUMBER_NAMES = {1: "unsigned", 2: "signed", 3: "float", 4: "untyped"}


def sample_type(page: Page) -> np.dtype[Any]:
    """Of the page's samples, once it is known that they can be read."""
    sizes = page.width, page.height, page.samples, page.bits, page.chunk_width, page.chunk_height
    if not all(sizes):
        raise damaged_file("TIFF", "a page, a tile or a texel has a size of 0")
    if page.photometric not in Photometric.__members__.values():
        what = _PHOTOMETRIC_NAMES.get(page.photometric, f"colour space {page.photometric}")
        raise unsupported_file("TIFF", what)
    if page.compression not in Compression.__members__.values():
        name = getattr(page.parsed.compression, "name", f"number {page.compression}")
        raise unsupported_file("TIFF", f"the compression {name}")
    if page.value(Tag.DEPTH, 1) > 1:
        raise unsupported_file("TIFF", "a volume in one page (ImageDepth)")
    if len(set(page.numbers(Tag.BITS)[: page.samples])) > 1:
        raise unsupported_file("TIFF", "samples of unequal sizes")
    number = _NUMBER_NAMES.get(page.sample_format, "complex")
    samples = f"{page.bits}-bit {number} samples"
    if page.parsed.dtype is None or number == "complex":
        raise unsupported_file("TIFF", samples)
    dtype = np.dtype(np.uint8) if page.bits == 1 else page.parsed.dtype
    if page.predictor > (FLOATING_POINT if page.bits == 8 * dtype.itemsize else 1):
        raise unsupported_file("TIFF", f"{samples} with predictor {page.predictor}")
    if page.is_subsampled and page.samples != 3:
        raise unsupported_file("TIFF", f"subsampled YCbCr with {page.samples} samples")
    return dtype


def unpacked_bytes(page: Page) -> int:
    """With the padding of tiles. OpenJPEG also holds a chunk in four bytes a sample."""
    size, (_, down, across) = sample_type(page).itemsize, page.grid
    rows = down * page.chunk_height if page.is_tiled else page.height
    working_rows = 4 * page.chunk_height if page.compression in JPEG_2000 else 0
    return (rows * across * size + working_rows) * page.chunk_width * page.samples


def read_samples(page: Page, missing: float = 0) -> NDArray[Any]:
    """Shaped height, width, samples. The chunks that a sparse file leaves out are `missing`."""
    dtype = sample_type(page)
    if page.compression == Compression.OLD_JPEG:
        return decode_old_jpeg(page)
    offsets, sizes = page.chunks()
    samples = np.empty((page.height, page.width, page.samples), dtype)
    each = page.samples // page.planes
    spare = np.zeros((page.chunk_height, page.chunk_width, each), dtype)
    for (plane, down, across), offset, size in zip(
        np.ndindex(page.grid), offsets.tolist(), sizes.tolist(), strict=True
    ):
        top, left = down * page.chunk_height, across * page.chunk_width
        box = samples[top:, left:, plane:][: page.chunk_height, : page.chunk_width, :each]
        if size:
            chunk = memoryview(page.data)[offset : offset + size]
            box[:] = decoded_chunk(page, chunk, spare, len(box))[: len(box), : box.shape[1]]
        else:
            box[:] = missing
    return samples


def decoded_chunk(page: Page, chunk: memoryview, spare: NDArray[Any], rows: int) -> NDArray[Any]:
    decode = DECODERS[page.compression]
    if not page.is_tiled and rows < page.chunk_height:
        # The last strip ends with the picture, unless its writer filled it up.
        with suppress(ValueError):
            return decode(page, chunk, spare[:rows]).reshape(spare[:rows].shape)
    return decode(page, chunk, spare).reshape(spare.shape)
