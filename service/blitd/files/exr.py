"""Reads OpenEXR files: the data window of the first part, at full resolution."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from typing import Any

import Imath  # type: ignore[import-untyped]
import numpy as np
import OpenEXR
from numpy.typing import NDArray

from blitd.files.source import Opened, damaged, unsupported
from blitd.model.choices import Alpha, Transfer
from blitd.model.file_shape import FileShape, flat_geometry
from blitd.model.formats import FORMATS

_TYPES = {
    Imath.PixelType.UINT: "uint32",
    Imath.PixelType.HALF: "float16",
    Imath.PixelType.FLOAT: "float32",
}
_DEEP_FLAG = 0x800
_COLORS = ("RGBA", "RGB", "RG", "RA")
_LONG_NAMES = {"red": "R", "green": "G", "blue": "B", "alpha": "A"}
_MAIN_LAYERS = ("combined", "beauty", "rgba", "rgb")
_GREYS = {"Y": ("luminance", "Y"), "AY": ("rgba", "YYYA"), "A": ("a", "A"), "R": ("r", "R")}


def open_exr(data: bytes) -> Opened:
    if int.from_bytes(data[4:8], "little") & _DEEP_FLAG:
        raise unsupported("EXR", "deep data")
    with _as_damage():
        # Unlike OpenEXR.File, this tells the channels' types before it decodes any.
        file = OpenEXR.InputFile(io.BytesIO(data))
        header = file.header()
    channels, window = header["channels"], header["dataWindow"]
    width, height = window.max.x - window.min.x + 1, window.max.y - window.min.y + 1
    order, names, is_color = _chosen(sorted(channels))
    if any(channels[name].xSampling * channels[name].ySampling > 1 for name in names):
        raise unsupported("EXR", "subsampled channels")
    types = {channels[name].type.v for name in names}
    if Imath.PixelType.UINT in types and len(types) > 1:
        raise unsupported("EXR", f"both integers and floats in {', '.join(names)}")
    # There is no luminance of integers.
    format = FORMATS.get(f"{order}_{_TYPES[max(types)]}", FORMATS["r_uint32"])
    layers = len(names) // format.components

    def decode() -> list[NDArray[Any]]:
        distinct = sorted(set(names))
        with _as_damage():
            read = file.channels(distinct, Imath.PixelType(max(types)))
        planes = [np.frombuffer(read[distinct.index(name)], format.type.dtype) for name in names]
        return planes if format.components == 1 else [np.stack(planes, axis=-1)]

    is_light = is_color and format.is_float
    tile = header.get("tiles")
    # A chunk is unpacked with all its channels: a tile, or up to 256 rows.
    chunk = tile.xSize * tile.ySize if tile else width * min(height, 256)
    shape = FileShape(
        format=format,
        geometry=flat_geometry(layers),
        extent=(width, height, layers),
        transfer=Transfer.LINEAR if is_light else Transfer.DATA,
        alpha=Alpha.PREMULTIPLIED if is_light else Alpha.DATA,
        unpacked_bytes=chunk * sum(_size(channel) for channel in channels.values()),
    )
    return Opened(shape, decode)


def _size(channel: Imath.Channel) -> int:
    return 2 if channel.type.v == Imath.PixelType.HALF else 4


def _chosen(names: list[str]) -> tuple[str, list[str], bool]:
    """An order, the channels that fill it, and whether they are light."""
    if {"RY", "BY"} <= set(names):
        raise unsupported("EXR", "luminance and chroma channels (Y, RY, BY)")
    layers: dict[str, dict[str, str]] = {}
    for name in names:
        layer, _, channel = name.rpartition(".")
        layers.setdefault(layer, {})[_LONG_NAMES.get(channel, channel.upper())] = name
    ranked = sorted(layers, key=lambda it: (it != "", not it.lower().endswith(_MAIN_LAYERS)))
    for layer, letters in product(ranked, _COLORS):
        if set(letters) <= layers[layer].keys():
            return letters.lower(), [layers[layer][letter] for letter in letters], True
    main = layers[ranked[0]]
    if grey := _GREYS.get("".join(sorted(main))):
        return grey[0], [main[letter] for letter in grey[1]], True
    return "rgba"[: len(names)] if len(names) <= 4 else "r", names, False


@contextmanager
def _as_damage() -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, TypeError, OpenEXR.error) as error:
        raise damaged("EXR", str(error).replace("'<Python Stream>'", "it")) from error
