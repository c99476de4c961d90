"""Makes an opened file of the samples that a reader can give."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from blitd.files.color.conversion import Conversion, Indices
from blitd.files.dtypes import TEXEL_TYPES
from blitd.files.reader import OpenedFile, damaged_file
from blitd.files.textures.storage import masked
from blitd.model.choices import Alpha, Transfer
from blitd.model.files.file_shape import FileShape, flat_geometry
from blitd.model.images.formats import FORMATS
from blitd.model.images.geometry import Triple
from blitd.model.images.requests import ImportOptions

Read = Callable[[], NDArray[Any]]
"""Gives rows, columns and perhaps channels."""


def as_frames(
    conversion: Conversion,
    extent: Triple,
    read: Callable[[], Iterable[NDArray[Any]]],
    unpacked_bytes: int = 0,
) -> OpenedFile:
    shape = conversion.shape(extent).model_copy(update={"unpacked_bytes": unpacked_bytes})
    return OpenedFile(shape, lambda: list(map(conversion.texels, read())))


def as_picture(
    conversion: Conversion, width: int, height: int, read: Read, unpacked_bytes: int = 0
) -> OpenedFile:
    return as_frames(conversion, (width, height, 1), lambda: [read()], unpacked_bytes)


def as_indices(
    dtype: DTypeLike, width: int, height: int, read: Read, unpacked_bytes: int = 0
) -> OpenedFile:
    shape = Indices(dtype).shape((width, height, 1))
    return OpenedFile(shape.model_copy(update={"unpacked_bytes": unpacked_bytes}), lambda: [read()])


def as_data(
    dtype: DTypeLike, bands: int, width: int, height: int, read: Read, unpacked_bytes: int = 0
) -> OpenedFile:
    """Up to four bands are channels, and more are layers."""
    order, layers = ("rgba"[:bands], 1) if bands <= 4 else ("r", bands)
    shape = FileShape(
        format=FORMATS[f"{order}_{TEXEL_TYPES[np.dtype(dtype).str[1:]].name}"],
        geometry=flat_geometry(layers),
        extent=(width, height, layers),
        unpacked_bytes=unpacked_bytes,
    )
    return OpenedFile(shape, lambda: [np.moveaxis(read(), -1, 0) if layers > 1 else read()])


def with_opaque_band(opened: OpenedFile) -> OpenedFile:
    """For a fourth band that the file says is no opacity."""
    update = {"opaque": True, "alpha": Alpha.DATA}
    return opened._replace(shape=opened.shape.model_copy(update=update))


def check_size(kind: str, width: int, height: int) -> None:
    if min(width, height) < 1:
        raise damaged_file(kind, f"its size is {width}×{height}")


def unorm_type(white: int) -> np.dtype[Any]:
    return np.dtype(np.uint8 if white < 256 else np.uint16)


def are_counts(bits: int, options: ImportOptions, conversion: Conversion | None) -> bool:
    """Whether samples without an alpha are a measurement, whose numbers must not be stretched."""
    implied = conversion.transfer if conversion else Transfer.DATA
    return bits > 8 and (options.transfer or implied) is Transfer.DATA


def stretched(samples: NDArray[Any], white: int, black: int = 0) -> NDArray[Any]:
    """To 8 or 16 bits, with black at 0 and white at the largest code."""
    dtype, steps = unorm_type(white), white - black
    if steps == (largest := np.iinfo(dtype).max):
        return samples.astype(dtype, copy=False)
    codes = np.arange(largest + 1).clip(black, white) - black
    return np.asarray(((codes * largest + steps // 2) // steps).astype(dtype)[samples])


def bit_fields(pixels: NDArray[np.uint8], masks: Sequence[int]) -> NDArray[Any]:
    """A channel for each mask, of pixels whose little-endian bytes are the last axis."""
    whole_bytes = [0xFF << 8 * index for index in range(pixels.shape[-1])]
    if set(masks) <= set(whole_bytes):
        return pixels[..., [whole_bytes.index(mask) for mask in masks]]
    return masked(pixels.shape[-1], *masks).texels(pixels).reshape(*pixels.shape[:-1], -1)


def opaque_if_blank(samples: NDArray[Any]) -> NDArray[Any]:
    """Where a header leaves doubt, a fourth channel of nothing but zeros is padding."""
    if not samples[..., 3].any():
        samples[..., 3] = np.iinfo(samples.dtype).max
    return samples


def palette_colors(
    kind: str, indices: NDArray[Any], palette: NDArray[Any], first: int = 0
) -> NDArray[Any]:
    for index in (int(indices.min()), int(indices.max())):
        if not first <= index < first + len(palette):
            raise damaged_file(kind, f"its palette of {len(palette)} colours has no number {index}")
    return np.asarray(palette[indices - first])
