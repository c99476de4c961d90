"""Converts a texture whose values no image could be said to mean. Blocks are decoded for that."""

from collections.abc import Iterator
from typing import Any

import imagecodecs
import numpy as np
from numpy.typing import NDArray

from blitd.files.codec_loading import load_codecs
from blitd.files.color.conversion import Conversion
from blitd.files.color.spaces import Colorimetry
from blitd.files.reader import OpenedFile
from blitd.files.textures.swizzle import IDENTITY, rearranged
from blitd.model.choices import Alpha
from blitd.model.files.file_shape import Compressed
from blitd.model.images.formats import FORMATS, Format
from blitd.model.images.geometry import Triple
from blitd.model.images.requests import ImportOptions
from blitd.model.textures.blocks import Blocks, extent_in_blocks

load_codecs("BCN")

_ORDERS = {"rrr1": "luminance", "rgb1": "rgb", "rgba": "rgba"}
_TYPES = ("unorm8", "unorm16", "float16", "float32")
_BCN = {
    Blocks.BC1: (1, FORMATS["rgba_unorm8"]),
    Blocks.BC2: (2, FORMATS["rgba_unorm8"]),
    Blocks.BC3: (3, FORMATS["rgba_unorm8"]),
    Blocks.BC4: (4, FORMATS["r_unorm8"]),
    Blocks.BC5: (5, FORMATS["rg_unorm8"]),
    Blocks.BC6H: (6, FORMATS["rgb_float16"]),
    Blocks.BC6H_SIGNED: (-6, FORMATS["rgb_float16"]),
    Blocks.BC7: (7, FORMATS["rgba_unorm8"]),
}
"""The library's number for the blocks, and what it makes of them."""


def converted(
    opened: OpenedFile,
    options: ImportOptions,
    space: Colorimetry | None = None,
    *,
    has_multiplied_codes: bool = False,
) -> OpenedFile:
    stored = opened.shape
    order, type = _ORDERS.get(stored.format.order.reads), stored.format.type
    if order is None or type.name not in _TYPES:
        return opened
    format = FORMATS[f"{order}_{type.name}"]
    conversion = Conversion(options, type.dtype, format.components, space, has_multiplied_codes)
    if not conversion.changes_values:
        return opened

    def levels() -> Iterator[NDArray[Any]]:
        for level, extent in zip(opened.decode(), stored.extents, strict=True):
            if stored.compressed:
                texels = _decoded(level, stored.compressed, extent, format)
            else:
                texels = rearranged(np.ascontiguousarray(level), stored.format, IDENTITY, format)
            samples = np.ascontiguousarray(texels).reshape(-1).view(type.dtype)
            yield conversion.texels(samples.reshape(-1, extent[0], format.components))

    result = conversion.shape(stored.extent)
    update: dict[str, Any] = {"format": result.format, "transfer": result.transfer}
    if has_multiplied_codes or stored.alpha is not Alpha.PREMULTIPLIED:
        update["alpha"] = result.alpha
    shape = stored.model_copy(update={**update, "compressed": None})
    return OpenedFile(shape, lambda: list(levels()))


def _decoded(
    level: NDArray[Any], compressed: Compressed, extent: Triple, format: Format
) -> NDArray[Any]:
    number, decoded = _BCN[compressed.blocks]
    (width, height, depth), (across, down, _) = extent, extent_in_blocks(extent)
    sides = (4 * down * depth, 4 * across)
    shape = (*sides, decoded.components) if decoded.components > 1 else sides
    padded = np.asarray(imagecodecs.bcn_decode(level.tobytes(), number, shape=shape))
    texels = padded.reshape(depth, 4 * down, 4 * across, -1)[:, :height, :width]
    upright = np.flip(texels, tuple(2 - axis for axis in compressed.flipped_axes))
    return rearranged(np.ascontiguousarray(upright), decoded, compressed.swizzle, format)
