"""Reads OpenEXR files: the data or the display window of the first part, at full resolution."""

import io
import struct
from itertools import product
from math import prod
from typing import Any, NamedTuple

import numpy as np
import OpenEXR
from numpy.typing import NDArray

from blitd.files.color.conversion import Conversion
from blitd.files.color.primaries import Primaries
from blitd.files.color.spaces import Colorimetry, from_parts
from blitd.files.reader import OpenedFile, byte_range, damaged_file, unsupported_file
from blitd.model.choices import Alpha, Transfer
from blitd.model.files.file_shape import FileShape, flat_geometry
from blitd.model.images.formats import FORMATS, TYPES, ComponentType
from blitd.model.images.requests import ImportOptions

_TYPES = {0: TYPES["uint32"], 1: TYPES["float16"], 2: TYPES["float32"]}
_CHANNEL = struct.Struct("<I4xII")
_NEEDED = (b"channels", b"dataWindow", b"tiles")
_DEEP_FLAG = 0x800
_COLORS = ("RGBA", "RGB", "RG", "RA")
_LONG_NAMES = {"red": "R", "green": "G", "blue": "B", "alpha": "A"}
_MAIN_LAYERS = ("combined", "beauty", "rgba", "rgb")
_GREYS = {"Y": ("luminance", "Y"), "AY": ("rgba", "YYYA"), "A": ("a", "A"), "R": ("r", "R")}


class _Channel(NamedTuple):
    type: ComponentType
    is_subsampled: bool


class _Window(NamedTuple):
    """It includes its last row and its last column."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def size(self) -> tuple[int, int]:
        return self.right - self.left + 1, self.bottom - self.top + 1

    def part_in(self, other: "_Window") -> tuple[slice, slice]:
        """Which of its rows and columns the other one has too."""
        rows = slice(max(0, other.top - self.top), max(0, other.bottom + 1 - self.top))
        return rows, slice(max(0, other.left - self.left), max(0, other.right + 1 - self.left))


def open_exr(data: bytes, options: ImportOptions) -> OpenedFile:
    if int.from_bytes(data[4:8], "little") & _DEEP_FLAG:
        raise unsupported_file("EXR", "deep data")
    try:
        attributes = _attributes(data)
        channels = _channels(bytes(attributes[b"channels"]))
        stored, shown = (
            _Window(*struct.unpack("<4i", attributes[f"{area}Window".encode()]))
            for area in ("data", options.area)
        )
        space = _color_space(attributes.get(b"chromaticities"))
        width, height = stored.size
        # A chunk is unpacked with all its channels: a tile, or up to 256 rows.
        tile = attributes.get(b"tiles")
        chunk = struct.unpack_from("<II", tile) if tile else (width, min(height, 256))
    except (ValueError, KeyError, struct.error) as error:
        raise damaged_file("EXR", "its header cannot be read") from error
    if min(width, height, len(channels)) < 1:
        raise damaged_file("EXR", f"it has {len(channels)} channels of {width}×{height}")
    if min(shown.size) < 1:
        raise damaged_file("EXR", "its display window is empty")
    order, names, is_color = _chosen(sorted(channels))
    type = _common_type({name: channels[name] for name in names})
    # There is no luminance of integers.
    format = FORMATS.get(f"{order}_{type.name}", FORMATS["r_uint32"])
    layers = len(names) // format.components
    is_light = is_color and format.is_float
    has_primaries = is_light and len(set(names)) > 2
    conversion = Conversion(options, type.dtype, len(names), space if has_primaries else None)

    def decode() -> list[NDArray[Any]]:
        read = _decoded(data, sorted(set(names)))
        planes = [np.frombuffer(read[name], channels[name].type.dtype) for name in names]
        planes = [_framed(it, stored, shown).astype(type.dtype, copy=False) for it in planes]
        if format.components == 1:
            return planes
        texels = np.stack(planes, axis=-1)
        return [conversion.texels(texels) if conversion.changes_values else texels]

    chunk_bytes = prod(chunk) * sum(it.type.size for it in channels.values())
    shape = FileShape(
        format=format,
        geometry=flat_geometry(layers),
        extent=(*shown.size, layers),
        transfer=Transfer.LINEAR if is_light else Transfer.DATA,
        alpha=Alpha.PREMULTIPLIED if is_light else Alpha.DATA,
        unpacked_bytes=max(chunk_bytes, width * height * len(names) * type.size),
    )
    return OpenedFile(shape, decode)


def _attributes(data: bytes) -> dict[bytes, memoryview]:
    """The library's own reading of a header fails on any comment that is not UTF-8."""
    attributes, at = {}, 8
    while (name_end := data.index(0, at)) > at:
        value_at = data.index(0, name_end + 1) + 5
        size = int.from_bytes(data[value_at - 4 : value_at], "little")
        if (name := data[at:name_end]) in attributes and name in _NEEDED:
            raise damaged_file("EXR", f"its header has {name.decode()} twice")
        attributes[name] = byte_range("EXR", data, value_at, size, "its header")
        at = value_at + size
    return attributes


def _channels(listing: bytes) -> dict[str, _Channel]:
    channels, at = {}, 0
    while (name_end := listing.index(0, at)) > at:
        type, *sampling = _CHANNEL.unpack_from(listing, name_end + 1)
        channels[listing[at:name_end].decode()] = _Channel(_TYPES[type], sampling != [1, 1])
        at = name_end + 1 + _CHANNEL.size
    return channels


def _color_space(chromaticities: memoryview | None) -> Colorimetry | None:
    if chromaticities is None:
        return None
    return from_parts(primaries=Primaries.of(struct.unpack("<8f", chromaticities)))


def _framed(plane: NDArray[Any], stored: _Window, shown: _Window) -> NDArray[Any]:
    """Where the file has no pixels there is no light, and no alpha."""
    plane = plane.reshape(stored.size[::-1])
    if shown == stored:
        return plane
    framed = np.zeros(shown.size[::-1], plane.dtype)
    framed[shown.part_in(stored)] = plane[stored.part_in(shown)]
    return framed


def _common_type(channels: dict[str, _Channel]) -> ComponentType:
    if any(channel.is_subsampled for channel in channels.values()):
        raise unsupported_file("EXR", "subsampled channels")
    types = {channel.type for channel in channels.values()}
    if len({type.number for type in types}) > 1:
        raise unsupported_file("EXR", f"both integers and floats in {', '.join(channels)}")
    return max(types, key=lambda type: type.size)


def _chosen(names: list[str]) -> tuple[str, list[str], bool]:
    """An order, the channels that fill it, and whether they are light."""
    if {"RY", "BY"} <= set(names):
        raise unsupported_file("EXR", "luminance and chroma channels (Y, RY, BY)")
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


def _decoded(data: bytes, names: list[str]) -> dict[str, bytes]:
    try:
        # Unlike OpenEXR.File, this leaves the other channels and parts alone.
        return dict(zip(names, OpenEXR.InputFile(io.BytesIO(data)).channels(names), strict=True))
    except (OSError, ValueError, TypeError) as error:
        raise damaged_file("EXR", str(error).replace("'<Python Stream>'", "it")) from error
