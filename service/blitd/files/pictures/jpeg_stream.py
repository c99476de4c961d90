"""Tells a damaged JPEG from one with a camera's quirks.

libjpeg only warns of either, and only once a file. So the quirks are repaired before it reads, and
its one warning is left for the damage.
"""

import re
import struct
from dataclasses import dataclass
from typing import NamedTuple

import pyvips
import simplejpeg

from blitd.files.reader import damaged_file, unsupported_file
from blitd.files.vips import load, take_messages

_APP0, _SCAN, _END = 0xE0, 0xDA, b"\xff\xd9"
_SEQUENTIAL_FRAMES = (0xC0, 0xC1)
_FRAMES, _LOSSLESS_FRAME = (*_SEQUENTIAL_FRAMES, 0xC2), 0xC3
_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")
_METADATA = (0xE1, 0xE2)
"""The segments that may hold an orientation or a colour profile."""
_MOST_METADATA = 1024
_FRAME = struct.Struct(">HHB")
_LONGEST_SIDE = 65500
_STRAY_BYTES = 16
"""Encoders leave up to so many bytes after a scan's data. More mean that decoding lost step."""
_DAMAGE = re.compile(
    r"Corrupt JPEG data: (?!bad ICC)(?:(\d+) extraneous bytes before marker 0xd[0-9])?.*"
    r"|premature end.*|Inconsistent progression.*"
)


class Frame(NamedTuple):
    height: int
    width: int
    channels: int


class Jpeg:
    def __init__(self, data: bytes) -> None:
        self._data = bytearray(data)
        self._frame_at, scan, self.metadata = _repair_header(self._data)
        self._ends = None if scan is None else _repair_sequential_scan(self._data, scan)
        self._factor = 1

    @property
    def frame(self) -> Frame | None:
        """As it will be decoded. None where the header is for libjpeg to judge."""
        if self._frame_at is None:
            return None
        height, width, channels = _FRAME.unpack_from(self._data, self._frame_at)
        if not (height and width and 0 < channels <= 4) or max(height, width) > _LONGEST_SIDE:
            return None
        return Frame(height // self._factor, width // self._factor, channels)

    def reduce(self, least_width: int, least_height: int) -> None:
        """To ⅛, ¼ or ½ of its size, rounded up, if one of them is large enough."""
        if (frame := self.frame) is None or self._frame_at is None:
            return
        for factor in (8, 4, 2):
            height, width = (-(-side // factor) for side in frame[:2])
            whole = height * factor, width * factor
            if width >= least_width and height >= least_height and max(whole) <= _LONGEST_SIDE:
                # libvips would round down. The blocks have these texels, as they are 8 a side.
                _FRAME.pack_into(self._data, self._frame_at, *whole, frame.channels)
                self._factor = factor
                return

    def load(self) -> pyvips.Image:
        self._reader = _TrackingReader(self._data, self._ends or ())
        self._source = pyvips.SourceCustom()
        self._source.on_read(self._reader.read)
        return load("JPEG", self._source, shrink=self._factor)

    def decode_strictly(self, channels: int, into: memoryview) -> bool:
        """The same texels as libvips's in a third of the time, if libjpeg has no warning."""
        if self._ends and self._ends.in_padding < self._ends.before_marker:
            return False
        space = "rgb" if channels == 3 else "gray"
        scale = {}
        if self._factor > 1 and (frame := self.frame):
            scale = {"min_height": frame.height, "min_width": frame.width}
        try:
            texels = simplejpeg.decode_jpeg(self._data, space, buffer=into, strict=True, **scale)
        except ValueError:
            return False
        # With fewer, the rest would be an earlier file's.
        return bool(texels.nbytes == len(into))

    def check_decoding(self) -> None:
        for warning in filter(None, map(_DAMAGE.search, take_messages())):
            if warning[1] is None or not self._is_padding(int(warning[1])):
                raise damaged_file("JPEG", warning[0])
        if self._ends is None:
            return
        if self._reader.position <= self._ends.before_padding:
            raise damaged_file("JPEG", "its data goes on after the picture is full")
        if self._ends.in_padding < self._reader.position <= self._ends.before_marker:
            raise damaged_file("JPEG", "zeros stand for the last part of the picture")

    def _is_padding(self, count: int) -> bool:
        """Only in a progressive file does the decoder read on to the end marker."""
        is_at_the_end = self._ends is None and bytes(count) + _END in self._data
        return count <= _STRAY_BYTES or is_at_the_end


class _Header(NamedTuple):
    frame_at: int | None
    scan_at: int | None
    """The start of the first scan, unless the file is progressive."""
    metadata: list[bytes]


class _ScanEnds(NamedTuple):
    """A sound scan ends where its zeros begin, if they pad it, or else where they end."""

    before_padding: int
    in_padding: int
    before_marker: int


@dataclass
class _TrackingReader:
    """Stops at each mark, to learn whether the decoder asks for what lies after it."""

    data: bytearray
    marks: tuple[int, ...]
    position: int = 0

    def read(self, size: int) -> bytearray:
        start = self.position
        self.position = min(start + size, len(self.data), *(it for it in self.marks if it > start))
        return self.data[start : self.position]


def _repair_header(data: bytearray) -> _Header:
    at, frame_at, is_sequential = 2, None, False
    metadata: list[bytes] = []
    while (found := _MARKER.search(data, at)) and found[0] != _END:
        # Stray bytes between segments become fill bytes.
        data[at : found.start()] = b"\xff" * (found.start() - at)
        marker, body = found[0][1], found.end() + 2
        at = found.end() + int.from_bytes(data[found.end() : body])
        if not body <= at <= len(data):
            break
        if marker in _FRAMES and data.startswith(b"\x0c", body):
            raise unsupported_file("JPEG", "12-bit samples")
        if marker == _LOSSLESS_FRAME:
            raise unsupported_file("JPEG", "lossless coding")
        if marker in _FRAMES and body + _FRAME.size < at:
            frame_at = body + 1
        if marker in _METADATA and len(metadata) < _MOST_METADATA:
            metadata.append(bytes(data[body:at]))
        is_sequential |= marker in _SEQUENTIAL_FRAMES
        if marker == _APP0 and data.startswith(b"JFIF\0", body, at - 1):
            data[body + 5] = 1
        if marker == _SCAN:
            return _Header(frame_at, at if is_sequential else None, metadata)
    return _Header(None, None, metadata)


def _repair_sequential_scan(data: bytearray, start: int) -> _ScanEnds:
    # These three bytes mean something only in a progressive file, and some phones zero them.
    data[start - 3 : start] = b"\x00\x3f\x00"
    end = found.start() if (found := _MARKER.search(data, start)) else len(data)
    if found is None:
        data += _END
    padding = len(data[:end].rstrip(b"\x00\xff"))
    # No mark may lie in the header, as libvips would then read one mark ahead.
    return _ScanEnds(max(start, padding - _STRAY_BYTES), padding + _STRAY_BYTES, end - _STRAY_BYTES)
