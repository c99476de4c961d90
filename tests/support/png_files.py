"""PNG files with chunks and frames that no writer at hand would give."""

import struct
import zlib

import imagecodecs
import numpy as np


def chunk(name, body):
    return len(body).to_bytes(4) + name + body + zlib.crc32(name + body).to_bytes(4)


def png(codes, *before, after=b""):
    """With more chunks before and after the pixels."""
    file = bytes(imagecodecs.png_encode(np.ascontiguousarray(codes)))
    return file[:33] + b"".join(before) + file[33:-12] + after + file[-12:]


def apng(canvas, frames, *before, palette=None):
    """Each frame is its codes, left, top, disposal and blending. `canvas` is for old viewers."""

    def deflated(codes):
        rows = codes.astype(codes.dtype.newbyteorder(">"))
        return zlib.compress(b"".join(b"\0" + row.tobytes() for row in rows))

    height, width, channels = canvas.shape
    color_type = 3 if palette else {1: 0, 2: 4, 3: 2, 4: 6}[channels]
    header = struct.pack(">IIBB3x", width, height, 8 * canvas.itemsize, color_type)
    parts = [chunk(b"IHDR", header), chunk(b"acTL", struct.pack(">II", len(frames), 0))]
    parts += [chunk(b"PLTE", palette)] if palette else []
    parts += [*before, chunk(b"IDAT", deflated(canvas))]
    for number, (codes, left, top, *modes) in enumerate(frames):
        control = struct.pack(">5I2H2B", 2 * number, *codes.shape[1::-1], left, top, 1, 9, *modes)
        parts.append(chunk(b"fcTL", control))
        parts.append(chunk(b"fdAT", (2 * number + 1).to_bytes(4) + deflated(codes)))
    return b"\x89PNG\r\n\x1a\n" + b"".join(parts) + chunk(b"IEND", b"")
