"""Reads JPEG 2000, as a JP2 file or as a bare codestream."""

from functools import partial
from typing import Any

import imagecodecs
import numpy as np
from numpy.typing import NDArray

from blitd.files.codec_loading import load_codecs
from blitd.files.color.conversion import Conversion
from blitd.files.color.spaces import Profile
from blitd.files.rasters.jpeg2000_headers import (
    CMYK,
    COLOR,
    GREY,
    KIND,
    OPACITY,
    PREMULTIPLIED_OPACITY,
    SYCC,
    Headers,
    read_headers,
)
from blitd.files.rasters.samples import (
    are_counts,
    as_data,
    as_indices,
    as_picture,
    check_size,
    palette_colors,
    stretched,
    with_opaque_band,
)
from blitd.files.reader import OpenedFile, damaged_file, unsupported_file
from blitd.model.images.requests import ImportOptions

load_codecs("JPEG2K")

_SIGNED = 0x80
_TILE_BYTES, _TILE_COMPONENT_BYTES = 8192, 1200
"""What OpenJPEG keeps for each tile, however small. It also holds every sample in four bytes."""


def open_jpeg2000(data: bytes, options: ImportOptions) -> OpenedFile:
    headers = read_headers(data)
    stream, palette = headers.codestream, headers.palette
    width, height, count = stream.width, stream.height, len(stream.components)
    check_size(KIND, width, height)
    bits, dtype = _sample_type(headers)
    for_tiles = stream.tiles * (_TILE_BYTES + count * _TILE_COMPONENT_BYTES)
    unpacked = 4 * width * height * count + for_tiles

    def stored() -> NDArray[Any]:
        stream.check_tiles()
        # Given the boxes, the library would apply a profile or a palette whatever the options say.
        samples = _decoded(data if headers.named_space == SYCC else bytes(stream.data))
        if (samples.shape, samples.dtype) != ((height, width, count), dtype):
            raise damaged_file(KIND, "its boxes and its codestream disagree")
        return samples

    if palette is not None and options.palette == "indices":
        return as_indices(dtype, width, height, stored, unpacked)
    if dtype.kind == "i" or bits > 16:
        return as_data(dtype, count, width, height, stored, unpacked)
    bands, result = (count, dtype) if palette is None else (palette.shape[1], palette.dtype)
    order, types = _channels(headers, bands)

    def samples(keeps_counts: bool) -> NDArray[Any]:
        if palette is not None:
            return palette_colors(KIND, stored()[..., 0], palette[:, order])
        channels = stored() if keeps_counts else stretched(stored(), 2**bits - 1)
        return channels if order == sorted(order) else channels[..., order]

    colors = _colors(headers, bands)
    if bands not in (colors, colors + 1):
        read = partial(samples, are_counts(bits, options, None))
        return as_data(result, bands, width, height, read, unpacked)
    alpha = types[colors] if bands > colors else None
    is_premultiplied = alpha == PREMULTIPLIED_OPACITY
    conversion = Conversion(options, result, bands, headers.profile, is_premultiplied, colors == 4)
    has_alpha = alpha in (OPACITY, PREMULTIPLIED_OPACITY)
    read = partial(samples, not has_alpha and are_counts(bits, options, conversion))
    opened = as_picture(conversion, width, height, read, unpacked)
    return opened if has_alpha or alpha is None else with_opaque_band(opened)


def _sample_type(headers: Headers) -> tuple[int, np.dtype[Any]]:
    components = headers.codestream.components
    if len({component.depth for component in components}) > 1:
        raise unsupported_file(KIND, "components of different depths")
    steps = [component[1:] for component in components]
    # Three components of which the last two are halved can only be YCbCr.
    if len(steps) == 3 or (len(steps) == 4 and headers.named_space == SYCC):
        steps[1:3] = [] if steps[1] == steps[2] in ((2, 1), (2, 2)) else steps[1:3]
    if set(steps) != {(1, 1)}:
        raise unsupported_file(KIND, "components that are subsampled, but not as 4:2:2 or 4:2:0")
    if headers.palette is not None and (len(components) > 1 or components[0].depth >= 16):
        raise unsupported_file(KIND, "a palette whose indices are signed, very deep or not alone")
    is_signed, bits = divmod(components[0].depth, _SIGNED)
    if (bits := bits + 1) > 31:
        raise unsupported_file(KIND, f"samples of {bits} bits")
    return bits, np.dtype(
        f"{'i' if is_signed else 'u'}{1 if bits <= 8 else 2 if bits <= 16 else 4}"
    )


def _colors(headers: Headers, bands: int) -> int:
    is_for_inks = isinstance(headers.profile, Profile) and headers.profile.is_for_inks
    if headers.named_space == CMYK or is_for_inks:
        return 4
    return 1 if headers.named_space == GREY or bands < 3 else 3


def _channels(headers: Headers, bands: int) -> tuple[list[int], list[int]]:
    """Their order and their types. Many writers leave the box out where the last one is alpha."""
    order, colors = list(range(bands)), _colors(headers, bands)
    if sorted(number for number, _ in headers.channels) != order:
        return order, [COLOR if number < colors else OPACITY for number in order]
    numbers, types = map(list, zip(*headers.channels, strict=True))
    return order if headers.named_space == SYCC else numbers, types


def _decoded(data: bytes) -> NDArray[Any]:
    try:
        return np.atleast_3d(imagecodecs.jpeg2k_decode(data, planar=False))
    except (imagecodecs.Jpeg2kError, NotImplementedError) as error:
        raise damaged_file(KIND, "its codestream cannot be decoded") from error
