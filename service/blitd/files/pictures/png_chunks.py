"""The chunks of a PNG, and what the ancillary ones say of colour and orientation."""

import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from blitd.files.color.primaries import Primaries
from blitd.files.color.spaces import SRGB, ColorSpace, from_cicp, from_parts, from_profile
from blitd.files.exif import declared_orientation

SIGNATURE = b"\x89PNG\r\n\x1a\n"
_HEAD = struct.Struct(">I4s")
_BEFORE_PIXELS = {b"IHDR", b"PLTE", b"tRNS", b"acTL", b"cICP", b"sRGB", b"gAMA", b"cHRM"}
_TEXTS = {b"tEXt", b"zTXt", b"iTXt"}
_KEYWORDS = _XMP, *_RAW_EXIF = (
    b"XML:com.adobe.xmp",
    b"Raw profile type exif",
    b"Raw profile type APP1",
)
_LONGEST_TEXT = 4 << 20
_UNIT = 100_000


class Chunk(NamedTuple):
    name: bytes
    body: memoryview
    checksum: bytes

    @property
    def is_sound(self) -> bool:
        return self.checksum == _checksum(self.name, self.body)


def chunks(data: bytes) -> Iterator[Chunk]:
    """Up to `IEND`, or to the last whole one."""
    at, name, view = len(SIGNATURE), b"", memoryview(data)
    while name != b"IEND" and at + _HEAD.size <= len(data):
        size, name = _HEAD.unpack_from(data, at)
        at += _HEAD.size + size + 4
        if at <= len(data):
            yield Chunk(name, view[at - 4 - size : at - 4], data[at - 4 : at])


def packed(name: bytes, body: bytes | memoryview) -> bytes:
    return _HEAD.pack(len(body), name) + body + _checksum(name, body)


def _checksum(name: bytes, body: bytes | memoryview) -> bytes:
    return zlib.crc32(body, zlib.crc32(name)).to_bytes(4)


class Declarations:
    """The first chunk of each name. One that is damaged or out of place says nothing."""

    def __init__(self, data: bytes) -> None:
        self.bodies: dict[bytes, bytes] = {}
        self._texts: dict[bytes, Chunk] = {}
        wanted = _BEFORE_PIXELS | {b"eXIf"}
        for chunk in chunks(data):
            if chunk.name == b"IDAT":
                wanted = {b"eXIf"}
            elif chunk.name in wanted and chunk.is_sound:
                self.bodies.setdefault(chunk.name, bytes(chunk.body))
            elif chunk.name in _TEXTS:
                keyword = bytes(chunk.body[:80]).partition(b"\0")[0]
                if keyword in _KEYWORDS and chunk.is_sound:
                    self._texts.setdefault(keyword, chunk)

    def color_space(self, profile: bytes | None) -> ColorSpace | None:
        """In the specification's order. `profile` is that of `iCCP`, if libpng accepts it."""
        cicp = self._numbers(b"cICP", "4B")
        named = cicp and cicp[2] == 0 and from_cicp(cicp[0], cicp[1], is_narrow=not cicp[3])
        if space := named or from_profile(profile):
            return space
        if b"sRGB" in self.bodies:
            return SRGB
        [gamma] = self._numbers(b"gAMA", "I") or [0]
        points = [it / _UNIT for it in self._numbers(b"cHRM", "8I")]
        primaries = Primaries.of(points[2:] + points[:2]) if points else None
        return from_parts(gamma=gamma / _UNIT, primaries=primaries)

    def orientation(self) -> int:
        exif = self.bodies.get(b"eXIf") or next(filter(None, map(self._raw, _RAW_EXIF)), None)
        return declared_orientation(exif, self._text(_XMP))

    def _numbers(self, name: bytes, layout: str) -> tuple[int, ...]:
        body, fields = self.bodies.get(name, b""), struct.Struct(f">{layout}")
        return fields.unpack(body) if len(body) == fields.size else ()

    def _raw(self, keyword: bytes) -> bytes:
        """As ImageMagick wrote EXIF before there was `eXIf`: a name, a length, and hex digits."""
        with suppress(ValueError):
            _, _, digits = self._text(keyword).decode().split(maxsplit=2)
            return bytes.fromhex(digits)
        return b""

    def _text(self, keyword: bytes) -> bytes:
        if (chunk := self._texts.get(keyword)) is None:
            return b""
        text, is_deflated = bytes(chunk.body[len(keyword) + 1 : _LONGEST_TEXT]), False
        if chunk.name == b"zTXt":
            text, is_deflated = text[1:], True
        elif chunk.name == b"iTXt":
            text, is_deflated = text[2:].split(b"\0", 2)[-1], text.startswith(b"\1")
        try:
            return zlib.decompressobj().decompress(text, _LONGEST_TEXT) if is_deflated else text
        except zlib.error:
            return b""
