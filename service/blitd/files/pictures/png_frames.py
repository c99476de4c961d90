"""Decodes the frames of a PNG one by one, each as a file of its own."""

import struct
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from blitd.files.color.light import pieces
from blitd.files.pictures.animation import Area, Disposal, Placement, check_frame_count, drawn
from blitd.files.pictures.picture import Loaded
from blitd.files.pictures.png_chunks import SIGNATURE, Chunk, chunks, packed
from blitd.files.reader import damaged_file
from blitd.files.vips import load

_CONTROL = struct.Struct(">4xIIII4xBB")
_DISPOSALS = {0: Disposal.KEEP, 1: Disposal.CLEAR, 2: Disposal.RESTORE}
_BITS_AT, _COLOR_TYPE_AT = 8, 9
_CHUNK_BYTES = 1 << 20
_GREY, _PALETTE = 0, 3

Header = Mapping[bytes, bytes]
"""The bodies of the chunks that come before the pixels."""


class Frame(NamedTuple):
    placement: Placement
    blends: bool
    data: bytearray


def has_a_palette(header: Header) -> bool:
    return header[b"IHDR"][_COLOR_TYPE_AT] == _PALETTE


def still_frame(data: bytes, canvas: Area) -> Frame:
    frame = Frame(Placement(canvas, Disposal.KEEP), False, bytearray())
    for chunk in _sound_chunks(data, b"IDAT"):
        frame.data.extend(chunk.body)
    return frame


def animation_frames(data: bytes, canvas: Area, header: Header) -> list[Frame]:
    """A picture that comes before the first `fcTL` is only for viewers that do not animate."""
    frames: list[Frame] = []
    for chunk in _sound_chunks(data, b"fcTL", b"fdAT", b"IDAT"):
        if chunk.name == b"fcTL":
            frames.append(_frame(chunk.body, canvas))
            check_frame_count("PNG", len(frames))
        elif frames:
            frames[-1].data.extend(chunk.body[4:] if chunk.name == b"fdAT" else chunk.body)
    promised, found = int.from_bytes(header[b"acTL"][:4]), sum(bool(it.data) for it in frames)
    if not 0 < promised == found == len(frames):
        raise damaged_file("PNG", f"it should have {promised} frames, and has {found}")
    return frames


def _sound_chunks(data: bytes, *names: bytes) -> Iterator[Chunk]:
    for chunk in (it for it in chunks(data) if it.name in names):
        if not chunk.is_sound:
            raise damaged_file("PNG", f"a chunk {chunk.name.decode()} has a wrong checksum")
        yield chunk


def _frame(control: memoryview, canvas: Area) -> Frame:
    if len(control) != _CONTROL.size:
        raise damaged_file("PNG", f"a frame's control chunk has {len(control)} bytes")
    width, height, left, top, disposal, blends = _CONTROL.unpack(control)
    if not (width and height and canvas.contains(area := Area(left, top, width, height))):
        raise damaged_file("PNG", f"a {width}×{height} frame at {left},{top} is not on its canvas")
    if disposal not in _DISPOSALS or blends > 1:
        raise damaged_file("PNG", "a frame is disposed of or blended in an unknown way")
    return Frame(Placement(area, _DISPOSALS[disposal]), bool(blends), bytearray())


def drawn_colors(header: Header, frames: list[Frame], canvas: NDArray[Any]) -> NDArray[Any]:
    """The canvas may have alpha where the frames have none."""
    tables = b"".join(packed(it, header[it]) for it in (b"PLTE", b"tRNS") if it in header)

    def draw(number: int, area: NDArray[Any]) -> None:
        samples = _decoded(frames[number], header[b"IHDR"], tables)
        if samples.shape[-1] < area.shape[-1]:
            area[..., :-1], area[..., -1] = samples, np.iinfo(area.dtype).max
        elif frames[number].blends and samples.shape[-1] in (2, 4):
            _blend(samples, area)
        else:
            area[...] = samples

    return drawn(canvas, [it.placement for it in frames], draw)


def drawn_indices(header: Header, frames: list[Frame], canvas: Area) -> NDArray[Any]:
    """A palette's indices are stored as greys are, which libvips stretches to 8 bits."""
    as_grey = bytearray(header[b"IHDR"])
    as_grey[_COLOR_TYPE_AT], step = _GREY, 255 // (2 ** as_grey[_BITS_AT] - 1)
    is_visible = np.frombuffer(header.get(b"tRNS", b"").ljust(256, b"\xff"), np.uint8)[:256] > 0

    def draw(number: int, area: NDArray[Any]) -> None:
        indices = _decoded(frames[number], bytes(as_grey), b"") // step
        np.copyto(area, indices, where=is_visible[indices] if frames[number].blends else True)

    blank = np.full((canvas.height, canvas.width, 1), is_visible.argmin(), np.uint8)
    return drawn(blank, [it.placement for it in frames], draw)


def _decoded(frame: Frame, header: bytes, tables: bytes) -> NDArray[Any]:
    header = packed(b"IHDR", struct.pack(">II", *frame.placement.area[2:]) + header[8:])
    starts = range(0, len(frame.data), _CHUNK_BYTES)
    pixels = (packed(b"IDAT", memoryview(frame.data)[at : at + _CHUNK_BYTES]) for at in starts)
    file = b"".join((SIGNATURE, header, tables, *pixels, packed(b"IEND", b"")))
    return np.asarray(Loaded("PNG", load("PNG", file)).read()[0])


def _blend(samples: NDArray[Any], area: NDArray[Any]) -> None:
    """Over, on the stored codes, as browsers do it."""
    white = np.float32(np.iinfo(area.dtype).max)
    for piece in pieces(area):
        above, below = samples[piece], area[piece]
        cover = above[..., -1:] / white
        rest = below[..., -1:] / white * (1 - cover)
        alpha = cover + rest
        mixed = (above * cover + below * rest) / np.where(alpha, alpha, 1)
        mixed[..., -1:] = alpha * white
        below[...] = np.rint(mixed)
