"""What the boxes of a JP2 file say, and the markers of the codestream in it."""

import struct
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from blitd.files.color.spaces import ColorSpace, from_profile
from blitd.files.heif.boxes import Box, BoxError, Fields
from blitd.files.rasters.samples import stretched
from blitd.files.reader import damaged_file, unsupported_file

KIND = "JPEG 2000"
UNNAMED, CMYK, SRGB, GREY, SYCC = 0, 12, 16, 17, 18
COLOR, OPACITY, PREMULTIPLIED_OPACITY = range(3)

_START, _TILE_PART = b"\xff\x4f\xff\x51", b"\xff\x90"
_SIZE = struct.Struct(">4s4x8IH")
_TILE_HEADER = struct.Struct(">2s2xHI2x")
_OTHER_SPACES = {13: "YCCK", 14: "L*a*b*", 20: "e-sRGB", 21: "ROMM RGB", 24: "e-sYCC"}


class Component(NamedTuple):
    depth: int
    """One less than the bits, and 128 more if it has a sign."""
    x_step: int
    y_step: int


class Codestream(NamedTuple):
    data: memoryview
    width: int
    height: int
    tiles: int
    components: list[Component]

    def check_tiles(self) -> None:
        """OpenJPEG leaves a missing tile blank."""
        data, at, found = self.data, 2, set()
        while at < len(data) and data[at : at + 2] != _TILE_PART:
            at += 2 + int.from_bytes(data[at + 2 : at + 4])
        while at + _TILE_HEADER.size <= len(data) and data[at : at + 2] == _TILE_PART:
            _, tile, size = _TILE_HEADER.unpack_from(data, at)
            found.add(tile)
            at += size or len(data)
        if len(found) < self.tiles:
            raise damaged_file(KIND, f"it has {len(found)} of its {self.tiles} tiles")


class Headers(NamedTuple):
    codestream: Codestream
    named_space: int = UNNAMED
    profile: ColorSpace | None = None
    palette: NDArray[Any] | None = None
    """A column for each channel."""
    channels: tuple[tuple[int, int], ...] = ()
    """The number and the type of each: the colours in their order, and then the others."""


def read_headers(data: bytes) -> Headers:
    try:
        if data.startswith(_START):
            return Headers(_codestream(memoryview(data)))
        file = Box(memoryview(b""), memoryview(data))
        header, codestream = file.find(b"jp2h"), file.find(b"jp2c")
        if header is None or codestream is None:
            raise BoxError("it ends before its codestream")
        return Headers(
            _codestream(codestream.body), *_color(header), _palette(header), _channels(header)
        )
    except BoxError as error:
        raise damaged_file(KIND, error) from error


def _codestream(data: memoryview) -> Codestream:
    fields = Fields(data)
    start, right, bottom, left, top, *tiling, count = _SIZE.unpack(fields.take(_SIZE.size))
    tile_width, tile_height, tile_left, tile_top = tiling
    components = [Component(*fields.take(3)) for _ in range(count)]
    if start != _START or not (tile_width and tile_height and components):
        raise BoxError("its codestream does not start with its size")
    tiles = -((tile_left - right) // tile_width) * -((tile_top - bottom) // tile_height)
    return Codestream(data, right - left, bottom - top, tiles, components)


def _color(header: Box) -> tuple[int, ColorSpace | None]:
    """The first box with a method that is known counts."""
    for fields in (Fields(box.body) for box in header.children() if bytes(box.name) == b"colr"):
        method, *_ = fields.take(3)
        if method in (2, 3):
            return UNNAMED, from_profile(bytes(fields.data[fields.at :]))
        if method == 1:
            if (space := fields.number(4)) not in (UNNAMED, CMYK, SRGB, GREY, SYCC):
                raise unsupported_file(KIND, _OTHER_SPACES.get(space, f"colour space {space}"))
            return space, None
    return UNNAMED, None


def _palette(header: Box) -> NDArray[Any] | None:
    entries, mapping = header.find(b"pclr"), header.find(b"cmap")
    if entries is None or mapping is None:
        return None
    fields = Fields(entries.body)
    count, columns = fields.number(2), fields.number(1)
    depths = set(fields.take(columns))
    uses = list(struct.iter_unpack(">HBB", Fields(mapping.body).take(len(mapping.body) // 4 * 4)))
    if not uses or any(column >= columns for *_, column in uses):
        raise BoxError("its channels are not columns of its palette")
    if len(depths) > 1 or max(depths) >= 16 or {use[:2] for use in uses} != {(0, 1)}:
        raise unsupported_file(KIND, "a palette of mixed, signed or very deep channels")
    bits = depths.pop() + 1
    size = -(-bits // 8)
    table = np.frombuffer(fields.take(count * columns * size), f">u{size}").reshape(-1, columns)
    return stretched(table[:, [column for *_, column in uses]], 2**bits - 1)


def _channels(header: Box) -> tuple[tuple[int, int], ...]:
    if (box := header.find(b"cdef")) is None:
        return ()
    fields = Fields(box.body)
    listed = struct.iter_unpack(">3H", fields.take(6 * fields.number(2)))
    return tuple((number, type) for number, type, _ in sorted(listed, key=lambda it: it[1:]))
