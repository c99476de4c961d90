"""Reads BMP files, with the headers of Windows and of OS/2."""

import io
import struct
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from PIL.BmpImagePlugin import BmpRleDecoder

from blitd.files.color.conversion import Conversion
from blitd.files.color.primaries import BT709, Primaries
from blitd.files.color.spaces import ColorSpace, from_parts, from_profile
from blitd.files.rasters.samples import (
    as_indices,
    as_picture,
    bit_fields,
    check_size,
    opaque_if_blank,
    palette_colors,
    unorm_type,
)
from blitd.files.reader import OpenedFile, byte_range, damaged_file, unsupported_file
from blitd.files.textures.storage import check_masks
from blitd.model.images.requests import ImportOptions

_INFO_AT = 14
_INFO = struct.Struct("<IiiHHII8xI4x16s4s36s3I4x2I4x")
_CORE_INFO = struct.Struct("<I4H")
_PLAIN_BYTES, _OS2_BYTES, _V4_BYTES = 40, 64, 108

_PLAIN, _RLE8, _RLE4, _MASKS, _MASKS_WITH_ALPHA = 0, 1, 2, 3, 6
_DEPTHS = {
    _PLAIN: (1, 2, 4, 8, 16, 24, 32),
    _RLE8: (8,),
    _RLE4: (4,),
    _MASKS: (16, 24, 32),
    _MASKS_WITH_ALPHA: (16, 32),
}
_OTHERS = {(3, 1): "Huffman codes", (4, 24): "24-bit runs", (4, 0): "a JPEG", (5, 0): "a PNG"}
_END_OF_BITMAP, _SKIP_255_ROWS = b"\0\1", b"\0\2\0\xff"
_CALIBRATED, _EMBEDDED = bytes(4), b"DEBM"


class _Info(NamedTuple):
    """The newest header, of which the others are the start."""

    size: int
    width: int
    height: int
    """Negative if the top row comes first."""
    planes: int
    bits: int
    compression: int = _PLAIN
    stored_bytes: int = 0
    colors: int = 0
    masks: bytes = bytes(16)
    space: bytes = _CALIBRATED
    endpoints: bytes = bytes(36)
    red_gamma: int = 0
    green_gamma: int = 0
    blue_gamma: int = 0
    profile_at: int = 0
    profile_bytes: int = 0


def open_bmp(data: bytes, options: ImportOptions) -> OpenedFile:
    info = _info(data)
    width, height = info.width, abs(info.height)
    check_size("BMP", width, height)
    start = int.from_bytes(data[10:_INFO_AT], "little")
    if start < _INFO_AT + info.size:
        raise damaged_file("BMP", f"its pixels would start inside its header, at byte {start}")
    space, top_first = _color_space(data, info), np.s_[:: -1 if info.height > 0 else 1]
    if info.bits > 8:
        masks = _masks(data, info)

        def samples() -> NDArray[Any]:
            fields = bit_fields(_rows(data, start, info).reshape(height, width, -1), masks)
            may_be_padding = info.compression == _PLAIN and len(masks) == 4
            return (opaque_if_blank(fields) if may_be_padding else fields)[top_first]

        dtype = unorm_type(2 ** max(mask.bit_count() for mask in masks) - 1)
        return as_picture(Conversion(options, dtype, len(masks), space), width, height, samples)

    def indices() -> NDArray[Any]:
        return _indices(data, start, info)[top_first]

    if options.palette == "indices":
        return as_indices(np.uint8, width, height, indices)
    palette = _palette(data, start, info)
    # BMP has no other way to be grey.
    if space is None and (palette == palette[:, :1]).all():
        palette = palette[:, :1]
    conversion = Conversion(options, np.uint8, palette.shape[1], space)
    return as_picture(conversion, width, height, lambda: palette_colors("BMP", indices(), palette))


def _info(data: bytes) -> _Info:
    size = int.from_bytes(byte_range("BMP", data, _INFO_AT, 4, "its header"), "little")
    stored = bytes(byte_range("BMP", data, _INFO_AT, size, "its header"))
    if size == _CORE_INFO.size:
        info = _Info(*_CORE_INFO.unpack(stored))
    else:
        shared = stored[:_PLAIN_BYTES] if size == _OS2_BYTES else stored
        info = _Info(*_INFO.unpack(shared.ljust(_INFO.size, b"\0")))
    if info.bits not in _DEPTHS.get(info.compression, ()):
        what = f"{info.bits}-bit pixels with compression {info.compression}"
        raise unsupported_file("BMP", _OTHERS.get((info.compression, info.bits), what))
    return info


def _masks(data: bytes, info: _Info) -> list[int]:
    *masks, alpha = struct.unpack("<4I", info.masks)
    if info.compression == _PLAIN:
        masks = [0x7C00, 0x3E0, 0x1F] if info.bits == 16 else [0xFF0000, 0xFF00, 0xFF]
        alpha = alpha if (info.bits, alpha) == (32, 0xFF000000) else 0
    elif info.size == _PLAIN_BYTES:
        size = 16 if info.compression == _MASKS_WITH_ALPHA else 12
        after = bytes(byte_range("BMP", data, _INFO_AT + info.size, size, "its masks"))
        *masks, alpha = struct.unpack("<4I", after.ljust(16, b"\0"))
    check_masks("BMP", info.bits, [*masks, alpha])
    return [*masks, alpha] if alpha else masks


def _palette(data: bytes, start: int, info: _Info) -> NDArray[np.uint8]:
    at, entry = _INFO_AT + info.size, 3 if info.size == _CORE_INFO.size else 4
    count = min(info.colors or 256, 1 << info.bits, (start - at) // entry)
    stored = byte_range("BMP", data, at, count * entry, "its palette")
    return np.frombuffer(stored, np.uint8).reshape(count, entry)[:, 2::-1]


def _rows(data: bytes, start: int, info: _Info) -> NDArray[np.uint8]:
    used, height = -(-info.width * info.bits // 8), abs(info.height)
    pitch = used + -used % 4
    stored = byte_range("BMP", data, start, pitch * height, "its pixels")
    return np.frombuffer(stored, np.uint8).reshape(height, pitch)[:, :used]


def _indices(data: bytes, start: int, info: _Info) -> NDArray[Any]:
    size = info.width, abs(info.height)
    if info.compression == _PLAIN:
        packing = "P" if info.bits == 8 else f"P;{info.bits}"
        rows = _rows(data, start, info).tobytes()
        return np.asarray(Image.frombytes("P", size, rows, "raw", packing))
    length = info.stored_bytes or max(0, len(data) - start)
    runs = bytes(byte_range("BMP", data, start, length, "its pixels"))
    # The runs may end before the picture does, and Pillow would take that for a cut.
    if info.stored_bytes and runs.endswith(_END_OF_BITMAP):
        runs = runs.removesuffix(_END_OF_BITMAP) + _SKIP_255_ROWS * (size[1] // 255 + 1)
    picture, decoder = Image.new("P", size), BmpRleDecoder("P", "P", info.compression == _RLE4, 1)
    decoder.setimage(picture.im, (0, 0, *size))
    decoder.setfd(io.BytesIO(runs))
    try:
        decoder.decode(b"")
    except ValueError as error:
        raise damaged_file("BMP", error) from error
    return np.asarray(picture)


def _color_space(data: bytes, info: _Info) -> ColorSpace | None:
    """A profile that is only linked to is never opened."""
    if info.space == _EMBEDDED:
        at, size = _INFO_AT + info.profile_at, info.profile_bytes
        return from_profile(bytes(byte_range("BMP", data, at, size, "its profile")))
    if info.size < _V4_BYTES or info.space != _CALIBRATED:
        return None
    gammas = np.array([info.red_gamma, info.green_gamma, info.blue_gamma]) / 2**16
    primaries = _primaries(np.frombuffer(info.endpoints, "<i4").reshape(3, 3) / 2**30)
    if gammas.all() and np.ptp(gammas):
        tables = np.linspace(0, 1, 256) ** gammas[:, None]
        return from_parts(tables=tables, primaries=primaries)
    return from_parts(gamma=1 / gammas[0] if gammas.all() else None, primaries=primaries)


def _primaries(endpoints: NDArray[Any]) -> Primaries | None:
    """They should be XYZ and add up to white, but most writers give chromaticities."""
    sums = endpoints.sum(axis=1)
    if (sums <= 0).any():
        return None
    red, green, blue, white = (
        (x / (x + y + z), y / (x + y + z)) for x, y, z in (*endpoints, endpoints.sum(axis=0))
    )
    return Primaries(red, green, blue, BT709.white if np.allclose(sums, 1, atol=0.01) else white)
