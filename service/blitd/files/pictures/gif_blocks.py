"""Finds the frames of a GIF, and what its extensions say."""

import struct
from typing import NamedTuple

from blitd.files.pictures.animation import Area, Disposal, Placement, check_frame_count
from blitd.files.reader import damaged_file

_IMAGE, _EXTENSION, _TRAILER = b",!;"
_CONTROL, _PROFILE, _XMP = b"!\xf9\x04", b"!\xff\x0bICCRGBG1012", b"!\xff\x0bXMP DataXMP"
_DISPOSALS = {2: Disposal.CLEAR, 3: Disposal.RESTORE, 4: Disposal.RESTORE}
"""Some old writers put 4 for 3."""
_HAS_PALETTE, _IS_INTERLACED = 0x80, 0x40
_GREYS = bytes(index for index in range(256) for _ in "rgb")


class Frame(NamedTuple):
    placement: Placement
    transparent: int | None
    is_interlaced: bool
    palette: memoryview
    codes: memoryview

    def as_file_of_indices(self) -> bytes:
        """A GIF of this frame alone, in which each index is that grey."""
        size = struct.pack("<HH", *self.placement.area[2:])
        flags = _HAS_PALETTE | _IS_INTERLACED * self.is_interlaced | 7
        head = b"GIF89a" + size + bytes(3) + b"," + bytes(4) + size + bytes([flags])
        return b"".join((head, _GREYS, self.codes, b";"))


class Gif:
    """Refuses a GIF that is cut short, of which libvips would show what there is, as browsers do.

    Some programs leave the trailer out, so the file may also end after a whole frame.
    """

    def __init__(self, data: bytes) -> None:
        self.frames: list[Frame] = []
        self.profile: bytes | None = None
        self.xmp: bytes | None = None
        self._view, self._control = memoryview(data), bytes(4)
        try:
            self.width, self.height, flags, self.background = struct.unpack_from("<HHBB", data, 6)
            self._palette = self._palette_at(13, flags)
            at, block = 13 + len(self._palette), None
            while not (block == _IMAGE and at == len(data)) and data[at] != _TRAILER:
                if (block := data[at]) not in (_IMAGE, _EXTENSION):
                    raise damaged_file("GIF", f"no block starts with {block:#04x}, as at byte {at}")
                at = self._read_frame(at) if block == _IMAGE else self._read_extension(data, at)
        except (IndexError, struct.error):
            raise damaged_file("GIF", "it ends inside a frame") from None
        if not self.frames:
            raise damaged_file("GIF", "it has no frame")
        self.data = data if at < len(data) else data + bytes([_TRAILER])

    def _read_frame(self, at: int) -> int:
        left, top, width, height, flags = struct.unpack_from("<4HB", self._view, at + 1)
        palette, control = self._palette_at(at + 10, flags), self._control
        end = self._end_of_blocks((start := at + 10 + len(palette)) + 1)
        disposal = _DISPOSALS.get(control[0] >> 2 & 7, Disposal.KEEP)
        placement = Placement(Area(left, top, width, height), disposal)
        transparent = control[3] if control[0] & 1 else None
        is_interlaced, codes = bool(flags & _IS_INTERLACED), self._view[start:end]
        self.frames.append(
            Frame(placement, transparent, is_interlaced, palette or self._palette, codes)
        )
        check_frame_count("GIF", len(self.frames))
        self._control = bytes(4)
        return end

    def _read_extension(self, data: bytes, at: int) -> int:
        end = self._end_of_blocks(at + 2)
        if data.startswith(_CONTROL, at):
            self._control = data[at + 3 : at + 7]
        elif data.startswith(_XMP, at):
            self.xmp = data[at:end]
        elif data.startswith(_PROFILE, at):
            profile, at = bytearray(), at + len(_PROFILE)
            while size := data[at]:
                profile += data[at + 1 : (at := at + 1 + size)]
            self.profile = bytes(profile)
        return end

    def _end_of_blocks(self, at: int) -> int:
        view = self._view
        while view[at]:
            at += 1 + view[at]
        return at + 1

    def _palette_at(self, at: int, flags: int) -> memoryview:
        return self._view[at : at + (6 << (flags & 7) if flags & _HAS_PALETTE else 0)]
