"""Decodes with the libtiff in imagecodecs, which notices damage that tifffile's codecs pass over.

It gets a file of one strip or page, with only tags that blitd has checked.
"""

import logging
import re
from collections import deque
from typing import Any

import imagecodecs
import numpy as np
from numpy.typing import NDArray

from blitd.files.codec_loading import load_codecs
from blitd.files.reader import byte_range, damaged_file
from blitd.files.tiff.page import Page
from blitd.files.tiff.tags import (
    ASSOCIATED_ALPHA,
    BIG,
    HEAD_BYTES,
    STRAIGHT_ALPHA,
    Compression,
    Photometric,
    Tag,
    Tags,
    directory,
    file_head,
    longs,
    shorts,
)

_HARMLESS = re.compile(
    "JPEG strip size exceeds|[Oo]ld-style|Auto-corrected|progressive|Subsampling (tag|inside)"
)
_OLD_JPEG_PLACES = (
    Tag.OLD_JPEG_OFFSET,
    Tag.OLD_JPEG_QUANTIZERS,
    Tag.OLD_JPEG_DC_TABLES,
    Tag.OLD_JPEG_AC_TABLES,
)
_OLD_JPEG_RANGES = (
    (Tag.OLD_JPEG_OFFSET, Tag.OLD_JPEG_BYTES),
    (Tag.STRIP_OFFSETS, Tag.STRIP_BYTES),
    (Tag.TILE_OFFSETS, Tag.TILE_BYTES),
)
_OF_CODECS = (
    Tag.FILL_ORDER,
    Tag.T4_OPTIONS,
    Tag.PREDICTOR,
    Tag.JPEG_TABLES,
    Tag.LERC_PARAMETERS,
)
_OF_YCBCR = (Tag.LUMA_WEIGHTS, Tag.SUBSAMPLING, Tag.BLACK_AND_WHITE)

_complaints: deque[str] = deque(maxlen=100)


def _keep(record: logging.LogRecord) -> bool:
    """What is wrong with a client's file belongs in the answer, not in the operator's log."""
    _complaints.append(record.getMessage())
    return False


load_codecs("TIFF")
logging.getLogger("imagecodecs").addFilter(_keep)


def decode_chunk(page: Page, chunk: memoryview, into: NDArray[Any]) -> NDArray[Any]:
    height, width, samples = into.shape
    tags = _tags(page, width, height, samples)
    tags |= {Tag.STRIP_OFFSETS: longs(HEAD_BYTES), Tag.STRIP_BYTES: np.array([len(chunk)])}
    decoded = _decode(chunk, tags, as_rgba=page.is_subsampled)
    return decoded.reshape(height, width, -1)[..., :samples]


def decode_old_jpeg(page: Page) -> NDArray[Any]:
    """Its strips are parts of one stream, whose tables lie anywhere in the file."""
    tags = _tags(page, page.width, page.height, page.samples)
    layout = (Tag.STRIP_OFFSETS, Tag.STRIP_BYTES, Tag.ROWS_PER_STRIP, Tag.PLANAR)
    tiles = (Tag.TILE_WIDTH, Tag.TILE_HEIGHT, Tag.TILE_OFFSETS, Tag.TILE_BYTES)
    stream = (Tag.OLD_JPEG_PROCESS, Tag.OLD_JPEG_BYTES, Tag.OLD_JPEG_RESTARTS, *_OLD_JPEG_PLACES)
    tags |= _copied(page, *layout, *tiles, *stream)
    # libtiff would fill in what is cut off.
    for place, size in _OLD_JPEG_RANGES:
        starts, lengths = page.numbers(place).tolist(), page.numbers(size).tolist()
        for start, length in zip(starts, lengths, strict=False):
            byte_range("TIFF", page.data, start, length, "a page's pixels")
    # The whole file goes behind a new head.
    for tag in (Tag.STRIP_OFFSETS, Tag.TILE_OFFSETS, *_OLD_JPEG_PLACES):
        if tag in tags:
            tags[tag] = np.where(tags[tag], tags[tag].astype(np.int64) + HEAD_BYTES, 0)
    decoded = _decode(memoryview(page.data), tags, as_rgba=True)
    return decoded[..., : page.samples]


def _tags(page: Page, width: int, height: int, samples: int) -> dict[Tag, NDArray[Any]]:
    """All but YCbCr is called grey or RGB, with the kind of alpha that leaves values alone."""
    tags = {
        Tag.WIDTH: longs(width),
        Tag.HEIGHT: longs(height),
        Tag.BITS: shorts(page.bits),
        Tag.COMPRESSION: shorts(page.compression),
        Tag.PHOTOMETRIC: shorts(Photometric.RGB if samples > 2 else Photometric.MIN_IS_BLACK),
        Tag.SAMPLES: shorts(samples),
        Tag.SAMPLE_FORMAT: shorts(page.sample_format),
    }
    if samples == 3 and (page.comes_as_rgb or page.compression == Compression.OLD_JPEG):
        tags |= {Tag.PHOTOMETRIC: shorts(Photometric.YCBCR), **_copied(page, *_OF_YCBCR)}
    if extra := samples - (3 if samples > 2 else 1):
        # LERC may keep straight alpha as its mask.
        alpha = STRAIGHT_ALPHA if page.compression == Compression.LERC else ASSOCIATED_ALPHA
        tags[Tag.EXTRA_SAMPLES] = shorts(*[alpha] * extra)
    return tags | _copied(page, *_OF_CODECS)


def _copied(page: Page, *tags: Tag) -> dict[Tag, NDArray[Any]]:
    """Some writers give signed types to numbers that are never negative."""
    found = {tag: values for tag in tags if len(values := page.numbers(tag))}
    return {
        tag: abs(it).astype(f"u{it.itemsize}") if it.dtype.kind == "i" else it
        for tag, it in found.items()
    }


def _decode(body: memoryview, tags: Tags, *, as_rgba: bool = False) -> NDArray[Any]:
    at = HEAD_BYTES + len(body)
    file = b"".join((file_head(BIG, at), body, directory(BIG, tags, at)))
    _complaints.clear()
    try:
        samples = imagecodecs.tiff_decode(file, asrgb=as_rgba, verbose=1)
    finally:
        for complaint in _complaints:
            if not _HARMLESS.search(complaint):
                raise damaged_file("TIFF", complaint)
    return samples
