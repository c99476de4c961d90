"""The decoder of the libjxl that imagecodecs bundles.

imagecodecs itself gives only pixels: no size before it allocates them, and no colour space.
"""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref, c_double, c_size_t, c_uint32, c_void_p
from enum import IntEnum
from importlib import import_module
from typing import Any

from numpy.typing import NDArray

from blitd.files.reader import damaged_file

# A module's handle also finds the functions of the libraries that it is linked to.
_LIBRARY = ctypes.CDLL(import_module("imagecodecs._jpegxl").__file__)
_LIBRARY.JxlDecoderCreate.restype = c_void_p

_DONE, _NEEDS_INPUT = 0, 2
_ORIGINAL, _DECODED = 0, 1
_DATA_TYPES = {"float32": 0, "uint8": 2, "uint16": 3, "float16": 5}


class Event(IntEnum):
    NEEDS_BUFFER = 5
    BASIC_INFO = 0x40
    COLOR = 0x100
    FRAME = 0x400
    PIXELS = 0x1000


def _words(names: str) -> list[tuple[str, Any]]:
    return [(name, c_uint32) for name in names.split()]


class BasicInfo(ctypes.Structure):
    """The size is the upright picture's."""

    _fields_ = (
        *_words("has_container width height bits exponent_bits"),
        ("tone_mapping", c_uint32 * 4),
        *_words(
            "uses_original_profile has_preview has_animation orientation colors extra_channels"
        ),
        *_words("alpha_bits alpha_exponent_bits is_premultiplied"),
        ("rest", c_uint32 * 33),
    )


class ColorEncoding(ctypes.Structure):
    _fields_ = (
        *_words("space named_white"),
        ("white", c_double * 2),
        *_words("named_primaries"),
        *((name, c_double * 2) for name in ("red", "green", "blue")),
        *_words("transfer"),
        ("gamma", c_double),
        *_words("intent"),
    )


class FrameHeader(ctypes.Structure):
    _fields_ = (
        *_words("duration timecode name_bytes is_last is_cropped left top width height"),
        ("rest", c_uint32 * 5),
    )


class _PixelFormat(ctypes.Structure):
    _fields_ = (*_words("channels type byte_order"), ("alignment", c_size_t))


class Decoder:
    def __init__(self) -> None:
        self._handle = c_void_p(_LIBRARY.JxlDecoderCreate(None))

    def call(self, name: str, *arguments: Any) -> int:
        return int(getattr(_LIBRARY, f"JxlDecoder{name}")(self._handle, *arguments))

    def events(self) -> Iterator[Event]:
        while (status := self.call("ProcessInput")) != _DONE:
            if status not in list(Event):
                cause = "it ends too soon" if status == _NEEDS_INPUT else "it cannot be decoded"
                raise damaged_file("JPEG XL", cause)
            yield Event(status)

    def basic_info(self) -> BasicInfo:
        self._do("GetBasicInfo", byref(info := BasicInfo()))
        return info

    def frame_header(self) -> FrameHeader:
        self._do("GetFrameHeader", byref(header := FrameHeader()))
        return header

    def color_encoding(self) -> ColorEncoding | None:
        """None if the file has a profile instead."""
        failed = self.call(
            "GetColorAsEncodedProfile", _ORIGINAL, byref(encoding := ColorEncoding())
        )
        return None if failed else encoding

    def profile(self) -> bytes:
        self._do("GetICCProfileSize", _DECODED, byref(size := c_size_t()))
        profile = ctypes.create_string_buffer(size.value)
        self._do("GetColorAsICCProfile", _DECODED, profile, size)
        return profile.raw

    def decode_as(self, encoding: ColorEncoding) -> None:
        self._do("SetPreferredColorProfile", byref(encoding))

    def decode_into(self, samples: NDArray[Any]) -> None:
        format = _PixelFormat(samples.shape[-1], _DATA_TYPES[samples.dtype.name])
        address, size = c_void_p(samples.ctypes.data), c_size_t(samples.nbytes)
        self._do("SetImageOutBuffer", byref(format), address, size)

    def _do(self, name: str, *arguments: Any) -> None:
        if self.call(name, *arguments):
            raise damaged_file("JPEG XL", f"libjxl's {name} failed")


@contextmanager
def decoding(data: bytes, events: int, *, blends_layers: bool = True) -> Iterator[Decoder]:
    decoder = Decoder()
    try:
        decoder.call("SubscribeEvents", events)
        decoder.call("SetCoalescing", blends_layers)
        decoder.call("SetInput", data, c_size_t(len(data)))
        yield decoder
    finally:
        decoder.call("Destroy")
