"""Takes a file's stored samples to upright texels."""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import prod
from typing import Any

import numpy as np
import pyvips
from numpy.typing import NDArray

from blitd.files.color.conversion import Conversion, Indices
from blitd.files.orientation import upright
from blitd.files.reader import OpenedFile
from blitd.files.vips import as_damage
from blitd.model.images.geometry import Triple

Samples = NDArray[Any]
View = Callable[[Samples], Samples]
"""Crops or turns the first two axes of an array, which are rows and columns."""


def turning(orientation: int) -> View | None:
    return None if orientation == 1 else lambda samples: upright(samples, orientation)


@dataclass
class Loaded:
    """A picture whose header libvips has read."""

    kind: str
    picture: pyvips.Image
    extent: Triple = field(init=False)
    bands: int = field(init=False)
    dtype: str = field(init=False)

    def __post_init__(self) -> None:
        height = self.picture.get_page_height()
        self.extent = self.picture.width, height, self.picture.height // height
        self.bands = self.picture.bands
        self.dtype = "u2" if self.picture.format == "ushort" else "u1"

    def metadata(self, name: str) -> bytes | None:
        return self.picture.get(name) if self.picture.get_typeof(name) else None

    def read(self) -> Samples:
        """Frames, rows, columns and channels. libvips's own copy is freed to make room."""
        with as_damage(self.kind):
            samples = self.picture.numpy()
        del self.picture
        return np.reshape(samples, (*self.extent[::-1], self.bands))


def opened_picture(
    conversion: Conversion | Indices,
    extent: Triple,
    read: Callable[[], Samples],
    view: View | None,
    *,
    unpacked_bytes: int = 0,
) -> OpenedFile:
    """`extent` is the stored one. `read` gives its frames, rows, columns and channels."""
    width, height, frames = extent

    def decode() -> list[Samples]:
        texels = conversion.texels(read().reshape(frames * height, width, -1))
        return [shown(texels.reshape(frames, height, width, -1), view)]

    rows, columns = view(np.broadcast_to(0, (height, width))).shape if view else (height, width)
    shape = conversion.shape((columns, rows, frames))
    if rows * columns < height * width:
        unpacked_bytes = max(unpacked_bytes, prod(extent) * shape.format.element_size)
    if unpacked_bytes:
        shape = shape.model_copy(update={"unpacked_bytes": unpacked_bytes})
    return OpenedFile(shape, decode)


def shown(frames: Samples, view: View | None) -> Samples:
    """Texels move whole, which is quicker than a channel at a time."""
    if view is None:
        return frames
    texels = np.ascontiguousarray(frames).view(f"V{frames.shape[-1] * frames.itemsize}")
    turned = np.moveaxis(view(np.moveaxis(texels, 0, 2)), 2, 0)
    return np.ascontiguousarray(turned).view(frames.dtype)
