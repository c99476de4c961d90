"""What EXIF and XMP say of a picture's orientation and colours. What is damaged says nothing."""

import re
import struct
from enum import IntEnum

from blitd.files.color.curves import power
from blitd.files.color.primaries import ADOBE_RGB, BT709, Primaries
from blitd.files.color.spaces import Colorimetry, from_parts

EXIF_MARK = b"Exif\0\0"
_ENTRY_BYTES = 12
_NUMBER_CODES = {1: "B", 3: "H", 4: "I", 13: "I"}
_RATIONAL = 5
_XMP_ORIENTATION = re.compile(rb"""tiff:Orientation\s*(?:=\s*["']|>)\s*([1-8])\s*["'<]""")
_SRGB, _ADOBE_RGB = 1, 2
"""Values of ColorSpace. The second is no standard's, but some cameras write it."""
_ADOBE_RGB_SPACE = Colorimetry((power(563 / 256),), ADOBE_RGB)


class _Tag(IntEnum):
    INTEROPERABILITY_INDEX = 0x0001
    ORIENTATION = 0x0112
    WHITE_POINT = 0x013E
    PRIMARIES = 0x013F
    EXIF = 0x8769
    COLOR_SPACE = 0xA001
    INTEROPERABILITY = 0xA005
    GAMMA = 0xA500


class _Directory:
    def __init__(self, data: bytes, at: int | None) -> None:
        self._data, self._order = data, "<" if data.startswith(b"II") else ">"
        self._entries: dict[int, tuple[int, bytes]] = {}
        if at and at + 2 <= len(data):
            [count] = struct.unpack_from(f"{self._order}H", data, at)
            size = min(count, (len(data) - at - 2) // _ENTRY_BYTES) * _ENTRY_BYTES
            entries = struct.iter_unpack(f"{self._order}HH4x4s", data[at + 2 : at + 2 + size])
            self._entries = {tag: (type, value) for tag, type, value in entries}

    @classmethod
    def first_of(cls, exif: bytes) -> "_Directory":
        data = exif.removeprefix(EXIF_MARK).removeprefix(EXIF_MARK)
        at = int.from_bytes(data[4:8], "little" if data.startswith(b"II") else "big")
        return cls(data, at if data.startswith((b"II*\0", b"MM\0*")) else None)

    def child(self, tag: _Tag) -> "_Directory":
        return _Directory(self._data, self.number(tag))

    def short_text(self, tag: _Tag) -> bytes:
        return self._entries.get(tag, (0, b""))[1].rstrip(b"\0")

    def number(self, tag: _Tag) -> int | None:
        type, value = self._entries.get(tag, (0, b""))
        code = _NUMBER_CODES.get(type)
        return struct.unpack_from(self._order + code, value)[0] if code else None

    def fractions(self, tag: _Tag, count: int) -> list[float]:
        type, value = self._entries.get(tag, (0, bytes(4)))
        [at] = struct.unpack(f"{self._order}I", value)
        if type != _RATIONAL or at + 8 * count > len(self._data):
            return []
        pairs = struct.iter_unpack(f"{self._order}II", self._data[at : at + 8 * count])
        return [numerator / denominator if denominator else 0 for numerator, denominator in pairs]


def declared_orientation(exif: bytes | None, xmp: bytes | None) -> int:
    """EXIF's comes before XMP's."""
    if exif and (orientation := _Directory.first_of(exif).number(_Tag.ORIENTATION)):
        return orientation
    found = _XMP_ORIENTATION.search(xmp or b"")
    return int(found[1]) if found else 1


def camera_color_space(exif: bytes) -> Colorimetry | None:
    """A camera that is set to Adobe RGB embeds no profile, and marks the file as `R03` instead."""
    first = _Directory.first_of(exif)
    own = first.child(_Tag.EXIF)
    if (named := own.number(_Tag.COLOR_SPACE)) == _SRGB:
        return None
    mark = own.child(_Tag.INTEROPERABILITY).short_text(_Tag.INTEROPERABILITY_INDEX)
    if mark == b"R03" or named == _ADOBE_RGB:
        return _ADOBE_RGB_SPACE
    [exponent] = own.fractions(_Tag.GAMMA, 1) or [0]
    colors = first.fractions(_Tag.PRIMARIES, 6) or [it for point in BT709[:3] for it in point]
    white = first.fractions(_Tag.WHITE_POINT, 2) or BT709.white
    primaries = Primaries.of([*colors, *white])
    return from_parts(gamma=1 / exponent if exponent else None, primaries=primaries)
