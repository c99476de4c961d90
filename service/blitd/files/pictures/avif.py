"""Reads AVIF files. libvips decodes the primary picture, and libavif a sequence."""

from functools import partial
from math import prod
from typing import Any

import numpy as np
from imagecodecs import AvifError, avif_decode
from numpy.typing import NDArray

from blitd.files.color.conversion import Conversion
from blitd.files.heif.av1 import ColorConfig
from blitd.files.heif.container import Coded, Container, Track, as_damaged_boxes
from blitd.files.heif.properties import TRANSFORMS, transformed
from blitd.files.pictures.picture import Loaded, View, opened_picture
from blitd.files.rasters.samples import stretched
from blitd.files.reader import OpenedFile, damaged_file
from blitd.files.vips import load
from blitd.model.images.requests import ImportOptions


def open_avif(data: bytes, options: ImportOptions) -> OpenedFile:
    with as_damaged_boxes("AVIF"):
        container = Container(data)
        primary = container.primary()
        if (primary is None or options.frames == "all") and (track := container.sequence()):
            # Some writers say only of the primary picture how the sequence is turned.
            is_turned = any(it.name in TRANSFORMS for it in track.coded.properties)
            turned_as = track.coded if is_turned or primary is None else primary
            view = partial(transformed, turned_as.properties)
            return _open_sequence(container, track, view, options)
        if primary is None:
            raise damaged_file("AVIF", "it has neither a primary picture nor a sequence")
        return _open_picture(container, primary, options)


def _open_picture(container: Container, coded: Coded, options: ImportOptions) -> OpenedFile:
    file = Loaded("AVIF", load("AVIF", bytes(container.data)))
    bits = file.picture.get("bits-per-sample")
    grey = coded.stream if coded.stream and coded.stream.is_grey else None
    alpha = coded.alpha.stream if coded.alpha and file.bands == 4 else None

    def read() -> NDArray[Any]:
        samples = file.read()
        if all(it is None or it.is_full_range for it in (grey, alpha)):
            return _at_full_range(samples, bits, None)
        parts = zip(np.split(samples, [3], axis=-1), (grey, alpha), strict=True)
        return np.concatenate([_at_full_range(it, bits, stream) for it, stream in parts], axis=-1)

    conversion = Conversion(options, file.dtype, file.bands, coded.space, coded.is_premultiplied)
    return opened_picture(conversion, file.extent, read, partial(transformed, coded.properties))


def _open_sequence(
    container: Container, track: Track, view: View, options: ImportOptions
) -> OpenedFile:
    coded, (width, height, count) = track
    if (stream := coded.stream) is None or not prod(track.extent):
        raise damaged_file("AVIF", "its sequence holds no picture")
    dtype = np.dtype("u1" if stream.bits == 8 else "u2")
    colors, has_alpha = 1 if stream.is_grey else 3, coded.alpha is not None
    kept = count if options.frames == "all" else 1

    def read() -> NDArray[Any]:
        shape = count, height, width, colors + has_alpha
        # libavif refuses to fill an array of another size than it finds.
        samples = np.empty(shape, dtype)
        try:
            avif_decode(container.data, out=samples.reshape(_as_libavif_has_it(shape)))
        except (AvifError, ValueError) as error:
            raise damaged_file("AVIF", error) from error
        samples = stretched(samples[:kept], 2**stream.bits - 1)
        return samples.take([0, 0, 0, 1][: 3 + has_alpha], -1) if colors == 1 else samples

    conversion = Conversion(options, dtype, 3 + has_alpha, coded.space, coded.is_premultiplied)
    pixels = max(prod(track.extent), stream.most_pixels)
    return opened_picture(
        conversion,
        (width, height, kept),
        read,
        view,
        unpacked_bytes=pixels * conversion.bands * dtype.itemsize,
    )


def _as_libavif_has_it(shape: tuple[int, ...]) -> tuple[int, ...]:
    """Without the axis of a single frame or a single channel."""
    return shape[shape[0] == 1 : 3 if shape[3] == 1 else 4]


def _at_full_range(samples: NDArray[Any], bits: int, stream: ColorConfig | None) -> NDArray[Any]:
    """libvips only shifts 10 or 12 bits up, and leaves a lone plane in its limited range."""
    white = 2**bits - 1 << 8 * samples.itemsize - bits
    if stream is None or stream.is_full_range:
        return stretched(samples, white)
    step = white / (2**stream.bits - 1) * 2 ** (stream.bits - 8)
    return stretched(samples, round(235 * step), round(16 * step))
