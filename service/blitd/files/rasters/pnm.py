"""Reads Netpbm's files, P1 to P7, and PFM. Each is a line or so of text, and then bare samples."""

import re
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from blitd.files.color.conversion import Conversion
from blitd.files.rasters.samples import as_data, as_picture, check_size, stretched, unorm_type
from blitd.files.reader import OpenedFile, byte_range, damaged_file
from blitd.model.images.requests import ImportOptions

_COMMENT = rb"#[^\r\n]*+"
_GAP = rb"(?:\s|%b)++" % _COMMENT
_NUMBER = _GAP + rb"(\d{1,10})"
_END = rb"(?:%b)?\s" % _COMMENT
_BITMAP_HEADER = re.compile(rb"P." + _NUMBER * 2 + _END)
_MAP_HEADER = re.compile(rb"P." + _NUMBER * 3 + _END)
_FLOAT_HEADER = re.compile(rb"P." + _NUMBER * 2 + _GAP + rb"(-?)[\d.eE+-]++\s")
_PAM_HEADER = re.compile(rb"P7\s(?:.*+\n)*?ENDHDR\r?\n")
_PAM_NUMBERS = (b"WIDTH", b"HEIGHT", b"DEPTH", b"MAXVAL")
_WHITE_SPACE = b" \t\n\v\f\r"


class _Header(NamedTuple):
    start: int
    width: int
    height: int
    bands: int
    white: int
    tuple_type: bytes = b""


def open_pnm(data: bytes, options: ImportOptions) -> OpenedFile:
    if data[1] in b"Ff":
        return _open_floats(data, options)
    header = _pam_header(data) if data.startswith(b"P7") else _header(data)
    _, width, height, bands, white, tuple_type = header
    check_size("PNM", width, height)
    if not (bands and 0 < white < 2**16):
        raise damaged_file("PNM", f"it has {bands} channels whose greatest value is {white}")

    def read() -> NDArray[Any]:
        samples = _samples(data, header).reshape(height, width, bands)
        if samples.min() < 0 or samples.max() > white:
            raise damaged_file("PNM", f"it has a sample that is not from 0 to {white}")
        return stretched(samples, white)

    dtype, is_cmyk = unorm_type(white), tuple_type.startswith(b"CMYK") and bands in (4, 5)
    unpacked = 8 * width * height * bands if data[1] in b"23" else 0
    is_picture = bands <= 4 and re.fullmatch(
        rb"(BLACKANDWHITE|GRAYSCALE|RGB)?(_ALPHA)?", tuple_type
    )
    if is_picture or is_cmyk:
        conversion = Conversion(options, dtype, bands, is_cmyk=is_cmyk)
        return as_picture(conversion, width, height, read, unpacked)
    return as_data(dtype, bands, width, height, read)


def _matched(pattern: re.Pattern[bytes], data: bytes) -> re.Match[bytes]:
    if match := pattern.match(data):
        return match
    raise damaged_file("PNM", "its header cannot be read")


def _header(data: bytes) -> _Header:
    match = _matched(_BITMAP_HEADER if data[1] in b"14" else _MAP_HEADER, data)
    width, height, white, *_ = *map(int, match.groups()), 1
    return _Header(match.end(), width, height, 3 if data[1] in b"36" else 1, white)


def _pam_header(data: bytes) -> _Header:
    text = _matched(_PAM_HEADER, data[: 1 << 16])[0]
    fields = dict(re.findall(rb"(?m)^[ \t]*+(\w+)[ \t]+(\S+)", text))
    for name in _PAM_NUMBERS:
        if not re.fullmatch(rb"\d{1,10}", fields.get(name, b"")):
            raise damaged_file("PNM", f"its header gives no {name.decode()}")
    width, height, bands, white = (int(fields[name]) for name in _PAM_NUMBERS)
    return _Header(len(text), width, height, bands, white, fields.get(b"TUPLTYPE", b""))


def _samples(data: bytes, header: _Header) -> NDArray[Any]:
    """In the two kinds of bitmap, 1 is black."""
    start, width, height, bands, white, _ = header
    if data[1] in b"123":
        return _plain_samples(data, start, width * height * bands)
    if data.startswith(b"P4"):
        rows = _raw_samples(data, start, np.dtype(np.uint8), height, -(-width // 8))
        return np.unpackbits(~rows, axis=1, count=width)
    return _raw_samples(data, start, unorm_type(white).newbyteorder(">"), height, width, bands)


def _raw_samples(data: bytes, start: int, dtype: np.dtype[Any], *shape: int) -> NDArray[Any]:
    size = prod(shape) * dtype.itemsize
    # One character should end the header, but programs on Windows write two.
    start += data[start - 1 : start + 1] == b"\r\n" and len(data) == start + 1 + size
    stored = byte_range("PNM", data, start, size, "its samples")
    return np.frombuffer(stored, dtype).reshape(shape)


def _plain_samples(data: bytes, start: int, count: int) -> NDArray[Any]:
    text = re.sub(_COMMENT, b"", data[start:]).partition(b"P")[0].strip()
    if data.startswith(b"P1"):
        samples = ord("1") - np.frombuffer(text.translate(None, _WHITE_SPACE), np.uint8)
    else:
        try:
            samples = np.fromstring(text, np.int64, sep=" ")
        except ValueError:
            raise damaged_file("PNM", "it has a sample that is not a number") from None
    if len(samples) < count:
        raise damaged_file("PNM", f"it has {len(samples)} of its {count} samples")
    return samples[:count]


def _open_floats(data: bytes, options: ImportOptions) -> OpenedFile:
    """The sign of the scale gives the byte order. The bottom row comes first."""
    match = _matched(_FLOAT_HEADER, data)
    width, height, bands = int(match[1]), int(match[2]), 3 if data.startswith(b"PF") else 1
    check_size("PNM", width, height)

    def read() -> NDArray[Any]:
        dtype = np.dtype("<f4" if match[3] else ">f4")
        return _raw_samples(data, match.end(), dtype, height, width, bands)[::-1].astype("<f4")

    if bands == 1:
        return as_data(np.float32, bands, width, height, read)
    return as_picture(Conversion(options, np.float32, bands), width, height, read)
