"""Reads TGA files. Their signature in the table of file types has checked the header."""

import struct
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from blitd.files.color.conversion import Conversion
from blitd.files.color.spaces import from_parts
from blitd.files.orientation import upright
from blitd.files.rasters.samples import (
    as_indices,
    as_picture,
    bit_fields,
    opaque_if_blank,
    palette_colors,
    with_opaque_band,
)
from blitd.files.reader import OpenedFile, byte_range, damaged_file
from blitd.model.images.requests import ImportOptions

_HEADER = struct.Struct("<BxBHHB4xHHBB")
_FOOTER = struct.Struct("<I4x18s")
_EXTENSION = struct.Struct("<H476xHH12xB")
_SIGNATURE = b"TRUEVISION-XFILE.\0"

_MAPPED, _GREY, _RUNS = 1, 3, 8
_ORIENTATIONS = (4, 3, 1, 2)
"""EXIF's number for each corner in which the pixels can start."""
_ABSENT, _IGNORED, _KEPT, _STRAIGHT, _PREMULTIPLIED = range(5)
_MODES = {1: "L", 2: "I;16", 3: "RGB", 4: "RGBA"}
"""Pillow's modes that leave a pixel's bytes as they are."""
_LONGEST_ROW_BITS = 2**31 - 64


class _Header(NamedTuple):
    id_bytes: int
    type: int
    first_color: int
    colors: int
    color_bits: int
    width: int
    height: int
    bits: int
    descriptor: int


class _Extension(NamedTuple):
    gamma: float | None = None
    alpha: int | None = None


def open_tga(data: bytes, options: ImportOptions) -> OpenedFile:
    header = _Header(*_HEADER.unpack_from(data))
    width, height, kind = header.width, header.height, header.type & ~_RUNS
    palette_at, color_bytes = _HEADER.size + header.id_bytes, -(-header.color_bits // 8)
    palette = byte_range("TGA", data, palette_at, header.colors * color_bytes, "its palette")
    orientation = _ORIENTATIONS[header.descriptor >> 4 & 3]

    def pixels() -> NDArray[np.uint8]:
        return upright(_pixels(data, palette_at + len(palette), header), orientation)

    def indices() -> NDArray[Any]:
        return np.ascontiguousarray(pixels()).view(f"<u{header.bits // 8}")[..., 0]

    if kind == _MAPPED and options.palette == "indices":
        return as_indices(f"u{header.bits // 8}", width, height, indices)
    extension, alpha_bits = _extension(data), header.descriptor & 15
    bits = header.color_bits if kind == _MAPPED else header.bits
    masks = _masks(kind, bits, alpha_bits, extension)
    # Writers count the bits of alpha wrongly in both directions.
    may_be_padding = len(masks) == 4 and extension.alpha is None and alpha_bits != 8

    def samples() -> NDArray[Any]:
        if kind == _MAPPED:
            colors = bit_fields(np.frombuffer(palette, np.uint8).reshape(-1, color_bytes), masks)
            fields = palette_colors("TGA", indices(), colors, header.first_color)
        else:
            fields = bit_fields(pixels(), masks)
        return opaque_if_blank(fields) if may_be_padding else fields

    has_alpha = len(masks) % 2 == 0
    is_premultiplied = has_alpha and extension.alpha == _PREMULTIPLIED
    space = from_parts(gamma=extension.gamma)
    conversion = Conversion(options, np.uint8, len(masks), space, is_premultiplied)
    opened = as_picture(conversion, width, height, samples)
    return with_opaque_band(opened) if has_alpha and extension.alpha == _KEPT else opened


def _extension(data: bytes) -> _Extension:
    if len(data) < _HEADER.size + _FOOTER.size:
        return _Extension()
    at, signature = _FOOTER.unpack(data[-_FOOTER.size :])
    if signature != _SIGNATURE or not at:
        return _Extension()
    fields = byte_range("TGA", data, at, _EXTENSION.size, "its extension area")
    size, numerator, denominator, alpha = _EXTENSION.unpack(fields)
    if size < _EXTENSION.size:
        return _Extension()
    # It is the display's exponent, such as 2.2.
    return _Extension(denominator / numerator if numerator else None, alpha)


def _masks(kind: int, bits: int, alpha_bits: int, extension: _Extension) -> list[int]:
    if kind == _GREY:
        colors, alpha = [0xFF], 0xFF00 * (bits == 16)
    elif bits <= 16:
        colors, alpha = [0x7C00, 0x3E0, 0x1F], 0x8000 * (bits == 16 and alpha_bits > 0)
    else:
        colors, alpha = [0xFF0000, 0xFF00, 0xFF], 0xFF000000 * (bits == 32)
    return [*colors, alpha] if alpha and extension.alpha not in (_ABSENT, _IGNORED) else colors


def _pixels(data: bytes, start: int, header: _Header) -> NDArray[np.uint8]:
    count, size = header.width * header.height, -(-header.bits // 8)
    stored: bytes | memoryview
    if header.type & _RUNS:
        # Older writers let a run go on into the next row, so Pillow is told that there is one row.
        is_short = 8 * size * count < _LONGEST_ROW_BITS
        sides, mode = (count, 1) if is_short else (header.width, header.height), _MODES[size]
        try:
            picture = Image.frombytes(mode, sides, data[start:], "tga_rle", mode, 1, 8 * size)
        except ValueError as error:
            raise damaged_file("TGA", error) from error
        stored = picture.tobytes()
    else:
        stored = byte_range("TGA", data, start, count * size, "its pixels")
    return np.frombuffer(stored, np.uint8).reshape(header.height, header.width, size)
