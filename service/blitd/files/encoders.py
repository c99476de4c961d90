"""Writes the files that are compressed. Their libraries release the GIL, so they run in threads."""

import os
import tempfile
from io import BytesIO
from typing import Any, BinaryIO

import numpy as np
import OpenEXR
import pyvips
import zstandard

from blitd.files.jpeg_encoder import baseline_jpeg
from blitd.files.textures.ktx2 import ktx2_header
from blitd.model.files.output import Output

pyvips.cache_set_max(0)
# An AVIF's bytes depend on its encoder's threads, and one ETag must mean the same bytes everywhere.
pyvips.concurrency_set(4)

_MOST_IN_MEMORY = 8 << 20
_TURBO_MOST_PIXELS = 1 << 22
"""libjpeg-turbo is quicker than libvips, but holds the whole file in memory."""
_TURBO_BEST_QUALITY = 89
"""It uses the fast DCT, which up to here adds under 1% to a photo's error."""


def encode_png(pixels: memoryview, output: Output) -> BinaryIO:
    # Time matters more here than the last few percent of size.
    return _save("pngsave_target", pixels, output, compression=3, filter="up")


def encode_jpeg(pixels: memoryview, output: Output) -> BinaryIO:
    height, width, _ = output.shape
    quality = output.quality
    assert quality is not None
    if width * height > _TURBO_MOST_PIXELS or quality > _TURBO_BEST_QUALITY:
        return _save("jpegsave_target", pixels, output, Q=quality)
    return BytesIO(baseline_jpeg(np.ndarray(output.shape, np.uint8, pixels), quality))


def encode_webp(pixels: memoryview, output: Output) -> BinaryIO:
    if output.quality is None:
        return _save("webpsave_target", pixels, output, lossless=True, exact=True)
    return _save("webpsave_target", pixels, output, Q=output.quality)


def encode_avif(pixels: memoryview, output: Output) -> BinaryIO:
    options = {"compression": "av1", "bitdepth": 8, "effort": 0}
    return _save("heifsave_target", pixels, output, Q=output.quality, **options)


def _save(saver: str, pixels: memoryview, output: Output, **options: Any) -> BinaryIO:
    height, width, bands = output.shape
    is_deep = output.dtype.endswith("2")
    spaces = ("grey16", "rgb16") if is_deep else ("b-w", "srgb")
    picture = pyvips.Image.new_from_memory(
        pixels, width, height, bands, "ushort" if is_deep else "uchar"
    ).copy(interpretation=spaces[bands > 2])
    file = _temporary_file(output)
    getattr(picture, saver)(pyvips.Target.new_to_descriptor(file.fileno()), keep="none", **options)
    return file


def encode_exr(pixels: memoryview, output: Output) -> BinaryIO:
    assert output.image is not None
    names = output.image.format.order.stores.upper()
    [texels] = np.frombuffer(pixels, output.dtype).reshape(output.shape)
    if len(names) > 2:
        channels = {names: texels}
    else:
        # Programs show a lone Y as grey, and a lone R as red.
        names = names if names != "R" else "Z" if output.image.format.is_depth else "Y"
        channels = {name: np.ascontiguousarray(texels[..., at]) for at, name in enumerate(names)}
    header = {"compression": OpenEXR.ZIP_COMPRESSION, "type": OpenEXR.scanlineimage}
    file = _temporary_file(output)
    OpenEXR.File(header, channels).write(f"/proc/self/fd/{file.fileno()}")
    return file


def encode_zstd_ktx2(pixels: memoryview, output: Output) -> BinaryIO:
    """Each level is a frame of its own. The header comes last, as it lists their sizes."""
    image, file = output.image, _temporary_file(output)
    assert image is not None
    compressor = zstandard.ZstdCompressor(write_checksum=True)
    sizes = [0] * len(image.levels)
    with open(file.fileno(), "wb", closefd=False) as target:
        target.seek(len(ktx2_header(output, sizes)))
        for index, level in reversed(list(enumerate(image.levels))):
            start, size = target.tell(), level.size(image.geometry)
            with compressor.stream_writer(target, size, closefd=False) as frame:
                frame.write(pixels[level.offset : level.offset + size])
            sizes[index] = target.tell() - start
        target.seek(0)
        target.write(ktx2_header(output, sizes))
    return file


def _temporary_file(output: Output) -> BinaryIO:
    """A library writes to its descriptor, since the library's own buffer would have to be copied.

    A large file waits on disk, as its client may be slow to read it.
    """
    if output.size > _MOST_IN_MEMORY:
        return tempfile.TemporaryFile(buffering=0)
    return os.fdopen(os.memfd_create("encoded"), "rb", buffering=0)
