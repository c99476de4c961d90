"""GIF files whose frames lie where a test wants them."""

import struct

import numpy as np


def _blocks(data):
    parts = (data[at : at + 255] for at in range(0, len(data), 255))
    return b"".join(bytes([len(part)]) + part for part in parts) + b"\0"


def application(name, data):
    return b"!\xff\x0b" + name + _blocks(data)


def frame(indices, left=0, top=0, *, disposal=1, transparent=None, palette=b""):
    """Its LZW table is cleared before each index, so every code has nine bits."""
    codes = [code for index in np.ravel(indices) for code in (256, int(index))] + [257]
    bits = sum(code << 9 * at for at, code in enumerate(codes))
    flags = disposal << 2 | (transparent is not None)
    control = b"!\xf9" + _blocks(bytes([flags, 0, 0, transparent or 0]))
    place = struct.pack("<c4HB", b",", left, top, *np.shape(indices)[::-1], 0x87 if palette else 0)
    data = bits.to_bytes(-(-9 * len(codes) // 8), "little")
    return control + place + palette + b"\x08" + _blocks(data)


def gif(width, height, palette, *blocks, background=0):
    """A palette has 256 colours."""
    screen = struct.pack("<HHBBB", width, height, 0x87, background, 0)
    return b"GIF89a" + screen + palette + b"".join(blocks) + b";"
