"""How a texture file stores its texels, and the format that they are imported as."""

from collections.abc import Callable
from functools import partial
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from blitd.files.reader import damaged_file
from blitd.model.choices import Transfer
from blitd.model.files.texture_codes import imported_format
from blitd.model.images.formats import FORMATS, Format
from blitd.model.images.geometry import CUBE_FACES, Geometry, Triple
from blitd.model.textures.blocks import Blocks, extent_in_blocks


class Storage(NamedTuple):
    format: Format
    size: int
    """Bytes of a texel in the file, or of a block."""
    blocks: Blocks | None = None
    expand: Callable[[NDArray[np.uint32]], NDArray[Any]] | None = None
    """From a word for each texel to its components, where no format has the file's bits."""

    def level_bytes(self, extent: Triple) -> int:
        return prod(extent_in_blocks(extent) if self.blocks else extent) * self.size

    def texels(self, stored: NDArray[np.uint8]) -> NDArray[Any]:
        """Blocks stay as they are; the device decodes them."""
        if self.expand is None:
            return stored
        words = np.zeros((stored.size // self.size, 4), np.uint8)
        words[:, : self.size] = stored.reshape(-1, self.size)
        return self.expand(words.view("<u4")[:, 0])


def plain(format: Format | str) -> Storage:
    format = FORMATS[str(format)]
    return Storage(format, format.element_size)


def compressed(blocks: Blocks) -> Storage:
    return Storage(imported_format(blocks), blocks.stored_as.element_size, blocks)


class BlockCodes(NamedTuple):
    """The numbers by which a file type names one kind of blocks."""

    plain: int
    srgb: int | None = None

    def of(self, transfer: Transfer) -> int:
        return self.srgb if self.srgb and transfer is Transfer.SRGB else self.plain


def masked(size: int, *masks: int) -> Storage:
    """Red, green, blue and alpha, as many as there are masks, widened to 8 or 16 bits."""
    bits = 8 if max(mask.bit_count() for mask in masks) <= 8 else 16
    format = FORMATS[f"{'rgba'[: len(masks)]}_unorm{bits}"]
    return Storage(format, size, None, partial(_by_masks, masks, bits))


def check_masks(kind: str, bits: int, masks: list[int]) -> None:
    if bits not in (8, 16, 24, 32) or not any(masks) or not all(_fits(it, bits) for it in masks):
        raise damaged_file(kind, f"{', '.join(map(hex, masks))} are not the masks of {bits} bits")


def _fits(mask: int, bits: int) -> bool:
    is_one_run = not mask & (mask + (mask & -mask))
    return is_one_run and mask.bit_count() <= 16 and mask.bit_length() <= bits


def _by_masks(masks: tuple[int, ...], bits: int, words: NDArray[np.uint32]) -> NDArray[Any]:
    texels = np.zeros((len(words), len(masks)), f"<u{bits // 8}")
    for channel, mask in enumerate(masks):
        if mask:
            shift = (mask & -mask).bit_length() - 1
            codes = np.rint(np.linspace(0, 2**bits - 1, (mask >> shift) + 1)).astype(texels.dtype)
            texels[:, channel] = codes[(words & mask) >> shift]
    return texels


def _small_floats(words: NDArray[np.uint32]) -> NDArray[Any]:
    """They are halves without a sign, and with their last bits cut off."""
    halves = (words & 0x7FF) << 4, (words >> 11 & 0x7FF) << 4, words >> 22 << 5
    return np.stack(halves, axis=-1, dtype="<u2", casting="unsafe")


def _shared_exponent(words: NDArray[np.uint32]) -> NDArray[Any]:
    unit = np.exp2((words >> 27).astype(np.float32) - 24)
    return np.stack([((words >> at & 511) * unit).astype("<f2") for at in (0, 9, 18)], axis=-1)


SMALL_FLOATS = Storage(FORMATS["rgb_float16"], 4, None, _small_floats)
SHARED_EXPONENT = Storage(FORMATS["rgb_float16"], 4, None, _shared_exponent)


def are_cubes(geometry: Geometry, extent: Triple) -> bool:
    """Faces that are missing or not square make only an array."""
    width, height, layers = extent
    return geometry is Geometry.D2_ARRAY and width == height and layers % CUBE_FACES == 0


def check_extent(kind: str, storage: Storage, geometry: Geometry, extent: Triple) -> None:
    name = "×".join(map(str, extent[: len(geometry.axes)]))
    if not all(extent):
        raise damaged_file(kind, f"its size is {name}")
    if storage.blocks and geometry.dimensions == 1:
        raise damaged_file(kind, "it has blocks, but only one dimension")
