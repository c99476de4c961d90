"""Reads JPEG XL, in its container or bare. libjxl turns the picture upright."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from blitd.files.color import curves
from blitd.files.color.conversion import Conversion
from blitd.files.color.primaries import BT709, Primaries
from blitd.files.color.spaces import (
    SRGB,
    Colorimetry,
    ColorSpace,
    Profile,
    from_cicp,
    from_parts,
    from_profile,
)
from blitd.files.rasters.libjxl import BasicInfo, ColorEncoding, Event, decoding
from blitd.files.rasters.samples import as_frames, unorm_type
from blitd.files.reader import OpenedFile, unsupported_file
from blitd.model.errors import BlitError
from blitd.model.images.requests import ImportOptions

_D65 = _SRGB_PRIMARIES = _RELATIVE = 1
_LINEAR, _SRGB, _DCI, _GAMMA = 8, 13, 17, 65535
_DCI_GAMMA = 1 / 2.6


class _Frames(NamedTuple):
    shown: int
    most_pixels: int
    """Of a layer, which may reach beyond the picture."""
    damage: BlitError | None


def open_jpeg_xl(data: bytes, options: ImportOptions) -> OpenedFile:
    with decoding(data, Event.BASIC_INFO) as decoder:
        next(decoder.events())
        info = decoder.basic_info()
    frames, bands, dtype = _frames(data), info.colors + bool(info.alpha_bits), _sample_type(info)
    space, wanted = (None, None) if frames.damage else _colors(data, info)
    count = max(1, frames.shown) if options.frames == "all" else 1

    def read() -> Iterator[NDArray[Any]]:
        if frames.damage:
            raise frames.damage
        samples = np.empty((count, info.height, info.width, bands), dtype)
        with decoding(data, Event.COLOR | Event.PIXELS) as decoder:
            events = decoder.events()
            next(events)
            if wanted:
                decoder.decode_as(wanted)
            for frame in samples:
                next(events)
                decoder.decode_into(frame)
                next(events)
        yield from samples

    conversion = Conversion(options, dtype, bands, space, bool(info.is_premultiplied))
    # libjxl holds every channel as floats.
    pixels = max(frames.most_pixels, info.width * info.height)
    unpacked = 4 * pixels * (info.colors + info.extra_channels)
    return as_frames(conversion, (info.width, info.height, count), read, unpacked)


def _sample_type(info: BasicInfo) -> np.dtype[Any]:
    bits = max(info.bits, info.alpha_bits)
    if bits > 16 or info.exponent_bits:
        return np.dtype(np.float16 if bits <= 16 and info.exponent_bits <= 5 else np.float32)
    return unorm_type(2**bits - 1)


def _frames(data: bytes) -> _Frames:
    """From their headers alone. Damage waits, since a file over the limits is refused for that."""
    count = most_pixels = 0
    try:
        with decoding(data, Event.FRAME, blends_layers=False) as decoder:
            for _ in decoder.events():
                layer = decoder.frame_header()
                count += bool(layer.duration or layer.is_last)
                most_pixels = max(most_pixels, layer.width * layer.height)
    except BlitError as error:
        return _Frames(count, most_pixels, error)
    return _Frames(count, most_pixels, None)


def _colors(data: bytes, info: BasicInfo) -> tuple[ColorSpace | None, ColorEncoding | None]:
    """The space of the decoded samples, and what libjxl must be asked for to give that."""
    with decoding(data, Event.COLOR) as decoder:
        next(decoder.events())
        if encoding := decoder.color_encoding():
            return _color_space(encoding, _sample_type(info)), None
        if not info.uses_original_profile:
            # A lossy file is not stored in its profile's space, so it is decoded straight to ours.
            return None, _our_encoding(info)
        profile = Profile(decoder.profile())
    if profile.is_for_inks:
        raise unsupported_file("JPEG XL", "CMYK")
    return from_profile(profile.data), None


def _our_encoding(info: BasicInfo) -> ColorEncoding:
    return ColorEncoding(
        space=info.colors == 1,
        named_white=_D65,
        named_primaries=_SRGB_PRIMARIES,
        transfer=_LINEAR if _sample_type(info).kind == "f" else _SRGB,
        intent=_RELATIVE,
    )


def _color_space(encoding: ColorEncoding, dtype: np.dtype[Any]) -> ColorSpace | None:
    """Every file names a space, so sRGB says no more of integers than a PNG that names none."""
    primaries = Primaries.of([*encoding.red, *encoding.green, *encoding.blue, *encoding.white])
    gamma = {_GAMMA: encoding.gamma, _DCI: _DCI_GAMMA}.get(encoding.transfer)
    space = from_parts(gamma=gamma, primaries=primaries) or Colorimetry()
    if gamma and space.primaries != BT709:
        # This is what an encoder makes of a profile such as Adobe RGB, whose 2.2 is meant.
        return space._replace(curves=(curves.power(1 / gamma),))
    named = None if gamma else from_cicp(_SRGB_PRIMARIES, encoding.transfer)
    space = space._replace(curves=space.curves or (named or SRGB).curves)
    return None if space == SRGB and dtype.kind == "u" else space
