"""Reads Radiance HDR files."""

import re
from contextlib import suppress
from typing import Any

import imagecodecs
import numpy as np
from numpy.typing import NDArray

from blitd.files.codec_loading import load_codecs
from blitd.files.color.conversion import Conversion, wants_srgb
from blitd.files.color.primaries import CICP_PRIMARIES, Primaries
from blitd.files.color.spaces import from_parts
from blitd.files.orientation import upright, upright_size
from blitd.files.rasters.samples import as_picture, check_size
from blitd.files.reader import OpenedFile, damaged_file, unsupported_file
from blitd.model.images.requests import ImportOptions

load_codecs("RGBE")

_HEADER_END = re.compile(rb"\n\r?\n([-+][XY]) +(\d{1,10}) +([-+][XY]) +(\d{1,10}) *\r?\n")
_ORIENTATIONS = (b"-Y+X", b"-Y-X", b"+Y-X", b"+Y+X", b"+X-Y", b"-X-Y", b"-X+Y", b"+X+Y")
"""In the order of EXIF's numbers."""
_RGB, _XYZ = b"32-bit_rle_rgbe", b"32-bit_rle_xyze"
_XYZ_PRIMARIES = CICP_PRIMARIES[10]


def open_radiance(data: bytes, options: ImportOptions) -> OpenedFile:
    end = _HEADER_END.search(data)
    if end is None or end[1] + end[3] not in _ORIENTATIONS:
        raise damaged_file("Radiance HDR", "its header does not end with its size")
    header, rows, columns = data[: end.start()], int(end[2]), int(end[4])
    orientation = 1 + _ORIENTATIONS.index(end[1] + end[3])
    width, height = upright_size(columns, rows, orientation)
    check_size("Radiance HDR", width, height)
    *_, format = _RGB, *_values(header, b"FORMAT")
    if format not in (_RGB, _XYZ):
        raise unsupported_file("Radiance HDR", f"pixels of the format {format.decode('latin-1')}")
    gains = _gains(header) if wants_srgb(options.transfer) else 1

    def read() -> NDArray[Any]:
        light = np.zeros((rows, columns, 3), np.float32)
        try:
            # A ValueError says that bytes are left over.
            with suppress(ValueError):
                imagecodecs.rgbe_decode(data[end.end() :], header=False, rle=True, out=light)
        except imagecodecs.RgbeError as error:
            raise damaged_file("Radiance HDR", "its rows do not add up to its size") from error
        with np.errstate(over="ignore"):
            light /= gains
        return upright(light, orientation)

    space = from_parts(primaries=_XYZ_PRIMARIES if format == _XYZ else _primaries(header))
    return as_picture(Conversion(options, np.float32, 3, space), width, height, read)


def _values(header: bytes, name: bytes) -> list[bytes]:
    """Indented lines are the headers of the files that this one was made from."""
    return [value.strip() for value in re.findall(rb"(?m)^%b=(.*)" % name, header)]


def _numbers(header: bytes, name: bytes, count: int) -> NDArray[Any]:
    """A row for each line with that name."""
    values = _values(header, name)
    try:
        return np.array([list(map(float, it.split())) for it in values]).reshape(len(values), count)
    except ValueError:
        raise damaged_file("Radiance HDR", f"its {name.decode()} cannot be read") from None


def _gains(header: bytes) -> NDArray[Any]:
    """What the light has been multiplied by. Some writers give 0 for nothing."""
    with np.errstate(all="ignore"):
        gains = _numbers(header, b"EXPOSURE", 1).prod() * _numbers(header, b"COLORCORR", 3).prod(0)
    return np.where(np.isfinite(gains) & (gains > 0), gains, 1)


def _primaries(header: bytes) -> Primaries | None:
    lines = _numbers(header, b"PRIMARIES", 8)
    return Primaries.of(lines[-1].tolist()) if len(lines) else None
