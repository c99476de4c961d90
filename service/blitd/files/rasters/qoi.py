"""Reads QOI files."""

import struct
from typing import Any

import imagecodecs
import numpy as np
from numpy.typing import NDArray

from blitd.files.codec_loading import load_codecs
from blitd.files.color.conversion import Conversion
from blitd.files.rasters.samples import as_picture, check_size
from blitd.files.reader import OpenedFile, byte_range, damaged_file
from blitd.model.images.requests import ImportOptions

load_codecs("QOI")

_HEADER = struct.Struct(">4sIIBB")
_END = bytes(7) + b"\1"
_RGB = b"\xfe"
_SENTINEL = b"\x9d\x3b\xc6"


def open_qoi(data: bytes, options: ImportOptions) -> OpenedFile:
    header = byte_range("QOI", data, 0, _HEADER.size, "its header")
    magic, width, height, bands, is_linear = _HEADER.unpack(header)
    check_size("QOI", width, height)
    if bands not in (3, 4) or is_linear > 1:
        raise damaged_file("QOI", f"it claims {bands} channels in colour space {is_linear}")

    def read() -> NDArray[Any]:
        """The library repeats the last pixel if it runs out, so one more is put after the end."""
        if (end := data.rfind(_END, _HEADER.size)) < 0:
            raise damaged_file("QOI", "it has no end marker")
        one_row = _HEADER.pack(magic, width * height + 1, 1, bands, is_linear)
        chunks = memoryview(data)[_HEADER.size : end]
        after = _RGB + _SENTINEL + _RGB + bytes(3) + _END
        try:
            [pixels] = imagecodecs.qoi_decode(b"".join((one_row, chunks, after)))
        except imagecodecs.QoiError as error:
            raise damaged_file("QOI", error) from error
        if pixels[-1, :3].tobytes() != _SENTINEL:
            raise damaged_file("QOI", f"its pixels do not add up to {width}×{height}")
        return np.reshape(pixels[:-1], (height, width, bands))

    # Common writers call every picture linear, so that says nothing.
    return as_picture(Conversion(options, np.uint8, bands, None), width, height, read)
