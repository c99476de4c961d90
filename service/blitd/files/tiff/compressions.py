"""Decodes one strip or tile, to no more than the size that its page gives it."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import imagecodecs
import numpy as np
import simplejpeg
from numpy.typing import NDArray

from blitd.files.codec_loading import load_codecs
from blitd.files.decompress import decompress
from blitd.files.rasters.jpeg2000_headers import read_headers
from blitd.files.reader import damaged_file, unsupported_file
from blitd.files.tiff import libtiff
from blitd.files.tiff.page import Page
from blitd.files.tiff.tags import Compression, Tag

load_codecs("BITORDER", "DELTA", "FLOAT24", "FLOATPRED", "PACKINTS")
load_codecs("DEFLATE", "JPEG2K", "JPEG8", "JPEGXL", "LZW", "PACKBITS", "PNG", "ZSTD")

DecodeChunk = Callable[[Page, memoryview, NDArray[Any]], NDArray[Any]]
"""Gives as many samples as are in the array that it gets, which it may use for them."""

_HORIZONTAL, FLOATING_POINT = 2, 3
"""The predictors."""
JPEG_2000 = (
    Compression.JPEG_2000,
    Compression.LOSSY_JPEG_2000,
    Compression.APERIO_YCBCR,
    Compression.APERIO_RGB,
)
_MOST_TILE_COMPONENTS = 16384


def _of_bytes(page: Page, chunk: memoryview, like: NDArray[Any]) -> NDArray[Any]:
    needed = page.plain_bytes(len(like))
    if len(plain := _decompressed(page, chunk, needed)) < needed:
        raise damaged_file("TIFF", f"a strip or tile needs {needed} bytes, and has {len(plain)}")
    if page.is_subsampled:
        # As it makes RGB, libtiff passes over damage, so the chunk was tried above.
        return libtiff.decode_chunk(page, chunk, like)
    return _numbers(page, memoryview(plain)[:needed], like)


def _decompressed(page: Page, chunk: Any, needed: int) -> Any:
    if page.is_lowest_bit_first:
        chunk = imagecodecs.bitorder_decode(bytes(chunk))
    # The last strip may be filled up to the height of the others.
    most = page.plain_bytes(page.chunk_height)
    match page.compression:
        case Compression.LZW:
            return imagecodecs.lzw_decode(chunk, out=needed)
        case Compression.PACKBITS:
            return imagecodecs.packbits_decode(chunk, out=most)
        case Compression.DEFLATE | Compression.OLD_DEFLATE:
            return imagecodecs.deflate_decode(chunk, out=np.empty(most, np.uint8).data)
        case Compression.ZSTD | Compression.OLD_ZSTD:
            return imagecodecs.zstd_decode(chunk, out=np.empty(most, np.uint8).data)
        case Compression.LZMA:
            return decompress("TIFF", "lzma", chunk, needed, most)
    return chunk


def _numbers(page: Page, plain: memoryview, like: NDArray[Any]) -> NDArray[Any]:
    if page.bits != 8 * like.itemsize:
        packed = bytes(plain)
        if like.dtype.kind == "f":
            return imagecodecs.float24_decode(packed, byteorder=page.byte_order)
        return imagecodecs.packints_decode(packed, like.dtype, page.bits, runlen=like[0].size)
    if page.predictor == FLOATING_POINT:
        differences = np.frombuffer(plain, f"f{like.itemsize}").reshape(like.shape)
        return imagecodecs.floatpred_decode(differences, axis=-2).view(like.dtype)
    numbers = np.frombuffer(plain, like.dtype.newbyteorder(page.byte_order)).reshape(like.shape)
    if page.predictor == _HORIZONTAL:
        return imagecodecs.delta_decode(numbers.astype(like.dtype, copy=False), axis=-2, out=like)
    return numbers


def _jpeg(page: Page, chunk: memoryview, into: NDArray[Any]) -> NDArray[Any]:
    tables = bytes(page.bytes_of(Tag.JPEG_TABLES))
    stream = b"".join((tables[:-2], chunk[2:])) if tables else bytes(chunk)
    space = {1: "Gray", 3: "YCbCr" if page.comes_as_rgb else "RGB"}.get(into.shape[-1])
    # The same samples as libtiff's in a third of the time, if libjpeg has no warning.
    with suppress(ValueError, KeyError):
        if page.bits == 8 and simplejpeg.decode_jpeg_header(stream)[:3] == (*into.shape[:2], space):
            simplejpeg.decode_jpeg(stream, "gray" if space == "Gray" else "rgb", buffer=into)
            return into
    if page.bits == 8 and into.shape[-1] <= 4:
        decoded = libtiff.decode_chunk(page, chunk, into)
        # Of two samples, libtiff finds the damage but gives the first one twice.
        if into.shape[-1] != 2:
            return decoded
    # This decoder would fill in what is cut off.
    if not stream.rstrip(b"\0").endswith(b"\xff\xd9"):
        raise damaged_file("TIFF", "a JPEG strip or tile has no end")
    return imagecodecs.jpeg8_decode(stream, colorspace=space, out=into)


def _jpeg_2000(page: Page, chunk: memoryview, into: NDArray[Any]) -> NDArray[Any]:
    """OpenJPEG decodes all that a stream describes before its size is compared."""
    stream = read_headers(bytes(chunk)).codestream
    if (stream.height, stream.width, len(stream.components)) != into.shape:
        raise ValueError("a JPEG 2000 strip or tile has another size than its page says")
    if stream.tiles * len(stream.components) > _MOST_TILE_COMPONENTS:
        raise unsupported_file("TIFF", f"a JPEG 2000 strip or tile in {stream.tiles} parts")
    stream.check_tiles()
    return imagecodecs.jpeg2k_decode(bytes(stream.data), out=into)


def _jpeg_xl(page: Page, chunk: memoryview, into: NDArray[Any]) -> NDArray[Any]:
    return imagecodecs.jpegxl_decode(bytes(chunk), index=0, keeporientation=True, out=into)


def _png(page: Page, chunk: memoryview, into: NDArray[Any]) -> NDArray[Any]:
    return imagecodecs.png_decode(bytes(chunk), out=into)


DECODERS: dict[int, DecodeChunk] = {
    Compression.NONE: _of_bytes,
    Compression.LZW: _of_bytes,
    Compression.PACKBITS: _of_bytes,
    Compression.DEFLATE: _of_bytes,
    Compression.OLD_DEFLATE: _of_bytes,
    Compression.ZSTD: _of_bytes,
    Compression.OLD_ZSTD: _of_bytes,
    Compression.LZMA: _of_bytes,
    Compression.FAX_RUNS: libtiff.decode_chunk,
    Compression.FAX_3: libtiff.decode_chunk,
    Compression.FAX_4: libtiff.decode_chunk,
    Compression.WEBP: libtiff.decode_chunk,
    Compression.LERC: libtiff.decode_chunk,
    Compression.JPEG: _jpeg,
    **dict.fromkeys(JPEG_2000, _jpeg_2000),
    Compression.JPEG_XL: _jpeg_xl,
    Compression.DNG_JPEG_XL: _jpeg_xl,
    Compression.PNG: _png,
}
