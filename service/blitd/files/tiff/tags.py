"""The numbers of TIFF's tags and their values, and a directory of tags as bytes."""

import struct
from collections.abc import Mapping
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Tag(IntEnum):
    """Those that blitd reads or writes."""

    SUBFILE_TYPE = 254
    WIDTH = 256
    HEIGHT = 257
    BITS = 258
    COMPRESSION = 259
    PHOTOMETRIC = 262
    FILL_ORDER = 266
    DESCRIPTION = 270
    STRIP_OFFSETS = 273
    ORIENTATION = 274
    SAMPLES = 277
    ROWS_PER_STRIP = 278
    STRIP_BYTES = 279
    X_RESOLUTION = 282
    Y_RESOLUTION = 283
    PLANAR = 284
    T4_OPTIONS = 292
    RESOLUTION_UNIT = 296
    TRANSFER_FUNCTION = 301
    SOFTWARE = 305
    PREDICTOR = 317
    WHITE_POINT = 318
    PRIMARIES = 319
    PALETTE = 320
    TILE_WIDTH = 322
    TILE_HEIGHT = 323
    TILE_OFFSETS = 324
    TILE_BYTES = 325
    SUBDIRECTORIES = 330
    EXTRA_SAMPLES = 338
    SAMPLE_FORMAT = 339
    JPEG_TABLES = 347
    OLD_JPEG_PROCESS = 512
    OLD_JPEG_OFFSET = 513
    OLD_JPEG_BYTES = 514
    OLD_JPEG_RESTARTS = 515
    OLD_JPEG_QUANTIZERS = 519
    OLD_JPEG_DC_TABLES = 520
    OLD_JPEG_AC_TABLES = 521
    LUMA_WEIGHTS = 529
    SUBSAMPLING = 530
    BLACK_AND_WHITE = 532
    XMP = 700
    DEPTH = 32997
    EXIF = 34665
    PROFILE = 34675
    NODATA = 42113
    LERC_PARAMETERS = 50674


class Compression(IntEnum):
    NONE = 1
    FAX_RUNS = 2
    FAX_3 = 3
    FAX_4 = 4
    LZW = 5
    OLD_JPEG = 6
    JPEG = 7
    DEFLATE = 8
    PACKBITS = 32773
    OLD_DEFLATE = 32946
    APERIO_YCBCR = 33003
    LOSSY_JPEG_2000 = 33004
    APERIO_RGB = 33005
    JPEG_2000 = 34712
    LERC = 34887
    LZMA = 34925
    OLD_ZSTD = 34926
    PNG = 34933
    ZSTD = 50000
    WEBP = 50001
    JPEG_XL = 50002
    DNG_JPEG_XL = 52546


class Photometric(IntEnum):
    MIN_IS_WHITE = 0
    MIN_IS_BLACK = 1
    RGB = 2
    PALETTE = 3
    MASK = 4
    CMYK = 5
    YCBCR = 6
    LAB = 8
    ICC_LAB = 9


UNSPECIFIED, ASSOCIATED_ALPHA, STRAIGHT_ALPHA = range(3)
SOFTWARE = "blitd"
SAMPLE_FORMATS = {"u": 1, "i": 2, "f": 3}

Tags = Mapping[Tag, NDArray[Any]]

_FRACTION = np.dtype([("numerator", "u4"), ("denominator", "u4")])
_TYPES = {"u1": 7, "S1": 2, "u2": 3, "u4": 4, "V8": 5, "u8": 16, "i8": 16, "f8": 12}


class Form(NamedTuple):
    signature: bytes
    counter: str
    """The type of a directory's count of tags."""
    word: str
    """The type of an offset."""


CLASSIC = Form(b"II*\0", "H", "I")
BIG = Form(b"II+\0\x08\0\0\0", "Q", "Q")
HEAD_BYTES = 16


def shorts(*values: int) -> NDArray[Any]:
    return np.array(values, "u2")


def longs(*values: int) -> NDArray[Any]:
    return np.array(values, "u4")


def fraction(numerator: int, denominator: int) -> NDArray[Any]:
    return np.array([(numerator, denominator)], _FRACTION)


def text(value: str) -> NDArray[Any]:
    return np.frombuffer(value.encode("ascii") + b"\0", "S1")


def file_head(form: Form, first_directory: int) -> bytes:
    offset = struct.pack(f"<{form.word}", first_directory)
    return (form.signature + offset).ljust(HEAD_BYTES, b"\0")


def directory(form: Form, tags: Tags, offset: int, following: int = 0) -> bytes:
    """The directory that lies at `offset`, then its long values, padded to 16 bytes."""
    word = struct.Struct(f"<{form.word}")
    entry = struct.Struct(f"<HH{form.word}{word.size}s")
    entries, values = struct.pack(f"<{form.counter}", len(tags)), b""
    values_at = offset + len(entries) + len(tags) * entry.size + word.size
    for tag, array in sorted(tags.items()):
        field = array.astype(array.dtype.newbyteorder("<")).tobytes()
        if len(field) > word.size:
            padded = field + bytes(len(field) % 2)
            field, values = word.pack(values_at + len(values)), values + padded
        entries += entry.pack(tag, _TYPES[array.dtype.str[1:]], len(array), field)
    whole = entries + word.pack(following) + values
    return whole + bytes(-len(whole) % 16)
