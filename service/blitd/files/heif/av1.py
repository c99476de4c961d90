"""What an AV1 stream's sequence header says of its samples. The names are the specification's."""

from typing import NamedTuple

from blitd.files.heif.boxes import BoxError, Fields

UNSPECIFIED = 2
_SEQUENCE_HEADER, _LONGEST_HEADER = 1, 1024
_BEFORE_FRAMES = (_SEQUENCE_HEADER, 2, 5, 15)
"""The others are a temporal delimiter, metadata and padding."""
_SRGB = (1, 13, 0)


class ColorConfig(NamedTuple):
    bits: int
    is_grey: bool
    primaries: int
    transfer: int
    is_full_range: bool
    most_pixels: int
    """Of any frame."""


class _Bits:
    def __init__(self, data: memoryview) -> None:
        self._number, self._left = int.from_bytes(data), 8 * len(data)

    def __call__(self, count: int = 1) -> int:
        self._left -= count
        if self._left < 0:
            raise BoxError("its AV1 sequence header ends too soon")
        return self._number >> self._left & (1 << count) - 1


def color_config(stream: memoryview) -> ColorConfig | None:
    """None if a frame comes first, or nothing."""
    units = Fields(stream)
    while units.at < len(stream):
        header = units.number(1)
        if (type := header >> 3 & 15) not in _BEFORE_FRAMES:
            break
        units.take(header >> 2 & 1)
        body = units.take(_leb128(units) if header & 2 else len(stream) - units.at)
        if type == _SEQUENCE_HEADER:
            return _read_header(_Bits(body[:_LONGEST_HEADER]))
    return None


def _leb128(fields: Fields) -> int:
    number = 0
    for shift in range(0, 56, 7):
        number |= ((byte := fields.number(1)) & 127) << shift
        if byte < 128:
            break
    return number


def _read_header(read: _Bits) -> ColorConfig:
    profile, _, is_reduced = read(3), read(), read()
    if is_reduced:
        read(5)
    else:
        _skip_operating_points(read)
    width_bits, height_bits = read(4) + 1, read(4) + 1
    most_pixels = (read(width_bits) + 1) * (read(height_bits) + 1)
    if not is_reduced and read():  # frame_id_numbers_present_flag
        read(7)
    read(3)
    if not is_reduced:
        _skip_inter_tools(read)
    read(3)
    bits = 8 if not read() else 12 if profile == 2 and read() else 10
    is_grey = profile != 1 and bool(read())
    cicp = (read(8), read(8), read(8)) if read() else (UNSPECIFIED,) * 3
    is_full_range = (cicp == _SRGB and not is_grey) or bool(read())
    return ColorConfig(bits, is_grey, cicp[0], cicp[1], is_full_range, most_pixels)


def _skip_operating_points(read: _Bits) -> None:
    delay_bits = 0
    if read():  # timing_info_present_flag
        read(64)
        if read():  # equal_picture_interval, and then a number of variable length
            zeros = 0
            while not read():
                zeros += 1
            read(zeros if zeros < 32 else 0)
        if read():  # decoder_model_info_present_flag
            delay_bits = read(5) + 1
            read(42)
    has_display_delays = read()
    for _ in range(read(5) + 1):
        read(12)
        if read(5) > 7:  # seq_level_idx
            read()
        if delay_bits and read():
            read(2 * delay_bits + 1)
        if has_display_delays and read():
            read(4)


def _skip_inter_tools(read: _Bits) -> None:
    read(4)
    if has_order_hints := read():
        read(2)
    # Each of screen content tools and integer motion vectors is chosen by frames, or else forced.
    if (read() or read()) and not read():
        read()
    read(3 * has_order_hints)
