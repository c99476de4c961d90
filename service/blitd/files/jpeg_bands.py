"""Encodes a JPEG as bands side by side, and joins them with restart markers.

A restart resets the only state that one block hands to the next, and every band has the same fixed
tables. So the joined file decodes to just the pixels that one encoded whole would.
"""

import os
import struct
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import simplejpeg
from numpy.typing import NDArray

_MOST_BANDS = min(8, len(os.sched_getaffinity(0)))
_LEAST_BAND_PIXELS = 1 << 17
"""Below, a thread costs more than it saves."""
_MOST_PIXELS = 1 << 22
"""Above, a band could have over 65535 blocks."""
_BEST_QUALITY = 89
"""This encoder's DCT is the quick one, which up to here adds under 1% to a photo's error."""
_FRAME, _SCAN = 0xC0, 0xDA
_threads = ThreadPoolExecutor(len(os.sched_getaffinity(0)))


def suits_bands(height: int, width: int, quality: int) -> bool:
    return width * height <= _MOST_PIXELS and quality <= _BEST_QUALITY


def jpeg_in_bands(pixels: NDArray[np.uint8], quality: int) -> bytes:
    height, width, channels = pixels.shape
    count = max(1, min(_MOST_BANDS, width * height // _LEAST_BAND_PIXELS))
    rows = -(-height // (16 * count)) * 16
    space, chroma = ("gray", "Gray") if channels == 1 else ("rgb", "420")

    def encode(top: int) -> bytes:
        return bytes(simplejpeg.encode_jpeg(pixels[top : top + rows], quality, space, chroma))

    if rows >= height:
        return encode(0)
    others = _threads.map(encode, range(rows, height, rows))
    files = [encode(0), *others]
    frame, _ = _segment(files[0], _FRAME)
    scan, data = _segment(files[0], _SCAN)
    across, down = divmod(files[0][frame + 11], 16)
    blocks = -(-width // (8 * across)) * (rows // (8 * down))
    head = bytearray(files[0][:data])
    struct.pack_into(">H", head, frame + 5, height)
    head[scan:scan] = struct.pack(">BBHH", 0xFF, 0xDD, 4, blocks)
    # Each band's end-of-image marker becomes a restart, but for the last one's.
    ends = [*range(0xD0, 0xD0 + len(files) - 1), 0xD9]
    bands = (file[data:-1] + bytes([end]) for file, end in zip(files, ends, strict=True))
    return b"".join([head, *bands])


def _segment(file: bytes, marker: int) -> tuple[int, int]:
    """Where it starts and ends."""
    end = 2
    while True:
        start, end = end, end + 2 + int.from_bytes(file[end + 2 : end + 4])
        if file[start + 1] == marker:
            return start, end
