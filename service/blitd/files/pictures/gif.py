"""Reads GIF files."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from blitd.files.color.conversion import Conversion, Indices
from blitd.files.color.spaces import from_profile
from blitd.files.exif import declared_orientation
from blitd.files.pictures.animation import drawn, leaves_gaps
from blitd.files.pictures.gif_blocks import Frame, Gif
from blitd.files.pictures.picture import Loaded, opened_picture, turning
from blitd.files.reader import OpenedFile
from blitd.files.vips import load
from blitd.model.images.requests import ImportOptions

_BLACK_AND_WHITE = b"\0\0\0\xff\xff\xff"
_UNPACKED_TEXEL_BYTES = 4


def open_gif(data: bytes, options: ImportOptions) -> OpenedFile:
    gif = Gif(data)
    frames = gif.frames[:1] if options.frames == "first" else gif.frames
    file = Loaded("GIF", load("GIF", gif.data, n=len(frames)))
    view, space = turning(declared_orientation(None, gif.xmp)), from_profile(gif.profile)
    # As in a browser, the canvas grows to hold the first frame.
    left, top, width, height = frames[0].placement.area
    size = max(gif.width, left + width, 1), max(gif.height, top + height, 1)

    conversion: Conversion | Indices
    if options.palette == "indices":
        blank = gif.background if frames[0].transparent is None else frames[0].transparent
        conversion, read = Indices(), partial(_drawn, frames, size, blank, _indices)
    elif _has_opaque_gaps(frames, size, file):
        conversion = Conversion(options, "u1", 4, space)
        read = partial(_drawn, frames, size, 0, _colors)
    else:
        conversion = Conversion(options, "u1", file.bands, space)
        return opened_picture(conversion, file.extent, file.read, view)
    largest = max(it.placement.area.width * it.placement.area.height for it in frames)
    unpacked = largest * _UNPACKED_TEXEL_BYTES
    return opened_picture(conversion, (*size, len(frames)), read, view, unpacked_bytes=unpacked)


def _has_opaque_gaps(frames: list[Frame], size: tuple[int, int], file: Loaded) -> bool:
    """libvips keeps bare canvas clear only under transparent frames, and may crop it away."""
    is_right = file.extent[:2] == size and all(it.transparent is not None for it in frames)
    return not is_right and leaves_gaps(*size, [it.placement for it in frames])


def _drawn(
    frames: list[Frame],
    size: tuple[int, int],
    blank: int,
    values: Callable[[Frame], NDArray[Any]],
) -> NDArray[Any]:
    """`values` gives what each index of a frame stands for."""

    def draw(number: int, area: NDArray[Any]) -> None:
        frame, (height, width) = frames[number], area.shape
        greys = Loaded("GIF", load("GIF", frame.as_file_of_indices())).read()
        indices = greys[0, :height, :width, 0]
        hidden = -1 if frame.transparent is None else frame.transparent
        np.copyto(area, values(frame)[indices], where=indices != hidden)

    canvas = np.full(size[::-1], blank, values(frames[0]).dtype)
    return drawn(canvas, [it.placement for it in frames], draw).view(np.uint8)


def _indices(_: Frame) -> NDArray[Any]:
    return np.arange(256, dtype=np.uint8)


def _colors(frame: Frame) -> NDArray[Any]:
    """Each is RGBA in one word."""
    palette = bytes(frame.palette or _BLACK_AND_WHITE).ljust(3 * 256, b"\0")
    colors = np.frombuffer(palette, np.uint8).reshape(-1, 3)
    return np.insert(colors, 3, 255, axis=1).view(np.uint32).ravel()
