"""Encodes a JPEG as bands side by side, and joins them with restart markers.

A restart resets the only state that one block hands to the next, and every band has the same fixed
tables. So the joined file decodes to just the pixels that one encoded whole would.
"""

import struct
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyvips
from numpy.typing import NDArray

_BANDS = 4
"""More were slower, as each costs time in Python."""
_LEAST_PIXELS, _MOST_PIXELS = 1 << 18, 1 << 23
"""Below, threads cost more than they save; above, a band could have over 65535 blocks."""
_FRAME, _SCAN = 0xC0, 0xDA
_threads = ThreadPoolExecutor(256)


def suits_bands(height: int, width: int) -> bool:
    return height >= 64 and _LEAST_PIXELS <= width * height <= _MOST_PIXELS


def jpeg_in_bands(pixels: NDArray[np.uint8], quality: int | None) -> bytes:
    height, width, channels = pixels.shape
    rows = -(-height // (16 * _BANDS)) * 16

    def encode(top: int) -> bytes:
        band = pixels[top : top + rows]
        picture = pyvips.Image.new_from_memory(band.data, width, len(band), channels, "uchar")
        # The pixels are in memory already, so libvips's own threads would be started in vain.
        picture.set_type(pyvips.GValue.gint_type, "concurrency", 1)
        return bytes(picture.jpegsave_buffer(keep="none", Q=quality))

    files = list(_threads.map(encode, range(0, height, rows)))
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
