"""Encodes a JPEG as bands side by side, and joins them with restart markers.

A restart resets the only state that one block hands to the next, and every band has the same fixed
tables. So the joined file decodes to just the pixels that one encoded whole would.
"""

import os
import struct
from concurrent.futures import ThreadPoolExecutor

import pyvips

_BANDS = 8 if len(os.sched_getaffinity(0)) >= 8 else 4
_LEAST_PIXELS, _MOST_PIXELS = 1 << 18, 1 << 23
"""Below, threads cost more than they save; above, a band could have over 65535 blocks."""
_FRAME, _SCAN = 0xC0, 0xDA
_threads = ThreadPoolExecutor(256)


def suits_bands(picture: pyvips.Image) -> bool:
    return bool(
        picture.height >= 64 and _LEAST_PIXELS <= picture.width * picture.height <= _MOST_PIXELS
    )


def jpeg_in_bands(picture: pyvips.Image, quality: int | None) -> bytes:
    width, height = picture.width, picture.height
    # The pixels are in memory already, so libvips's own threads would only be started in vain.
    picture = picture.copy()
    picture.set_type(pyvips.GValue.gint_type, "concurrency", 1)
    rows = -(-height // (16 * _BANDS)) * 16

    def encode(top: int) -> bytes:
        band = picture.crop(0, top, width, min(rows, height - top))
        return bytes(band.jpegsave_buffer(keep="none", Q=quality))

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
